// Each row of an .fvecs file is its length and then its values, all of four bytes, little-endian.

#include "io/arrays/array.hpp"
#include "storage/file.hpp"

namespace rowflock::io {

Input read_fvecs(const Source& source) {
  const File file = open_everywhere(source.comm, source.path);
  if (file.size() == 0) return {};
  std::array<std::byte, 4> start{};
  source.comm.agree([&] { file.read(0, start); });
  const Index dim = load<std::int32_t>(start.data(), std::endian::little);
  const Index row_bytes = 4 * (dim + 1);
  if (dim < 1 || file.size() % row_bytes != 0) {
    refuse("{} is cut short, or is no .fvecs file: its {} bytes are not whole rows of {} values",
           source.path, file.size(), dim);
  }
  const auto read_rows = [&](Range rows, ArrayDestination destination) {
    float* out = std::get<float*>(destination);
    const Index chunk = std::min(ceil_div(256 << 10, row_bytes), rows.size());
    Buffer<std::byte> raw(chunk * row_bytes);
    for (Index first = rows.begin; first < rows.end; first += chunk) {
      const Index count = std::min(chunk, rows.end - first);
      file.read(first * row_bytes, std::span(raw).first(count * row_bytes));
      for (Index i = 0; i < count; ++i, out += dim) {
        const std::byte* row = &raw[i * row_bytes];
        if (const Index length = load<std::int32_t>(row, std::endian::little); length != dim) {
          refuse("{}: row {} (counting from 0) has {} values, and the first has {}", source.path,
                 first + i, length, dim);
        }
        for (Index j = 0; j < dim; ++j)
          out[j] = load<float>(row + 4 * (j + 1), std::endian::little);
      }
    }
  };
  return read_array(source, {{file.size() / row_bytes, dim}, true}, read_rows);
}

}  // namespace rowflock::io
