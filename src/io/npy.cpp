#include <fmt/format.h>

#include <cmath>

#include "io/npy_header.hpp"
#include "io/readers.hpp"

namespace rowflock::io {
namespace {

/// An IEEE half-precision number.
struct Half {
  std::uint16_t bits;

  explicit operator float() const {
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    float magnitude = std::ldexp(static_cast<float>(exponent == 0 ? fraction : fraction + 1024),
                                 std::max(exponent, 1) - 25);
    if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
    return bits >= 0x8000 ? -magnitude : magnitude;
  }
};

/// Narrow types fit float32 exactly; the others become float64.
template <class Stored>
Points read_rows(const File& file, const NpyHeader& header, Range rows, Index cols,
                 Stopwatch& watch) {
  using T = std::conditional_t<sizeof(Stored) <= 2 || std::is_same_v<Stored, float>, float, double>;
  constexpr Index item = sizeof(Stored);
  Matrix<T> points(rows.size(), cols);
  if (std::is_same_v<Stored, T> && header.order == std::endian::native && !header.fortran_order) {
    file.read(header.data_offset + rows.begin * cols * item,
              as_writable_bytes(std::span(points.values)));
    return points;
  }
  const Index chunk = std::max<Index>(header.fortran_order ? 2048 : 1, (1 << 17) / cols);
  Buffer<std::byte> raw(std::min(chunk, rows.size()) * cols * item);
  for (Index first = 0; first < rows.size(); first += chunk) {
    const Index count = std::min(chunk, rows.size() - first);
    if (header.fortran_order) {
      for (Index j = 0; j < cols; ++j) {
        file.read(header.data_offset + (j * header.shape[0] + rows.begin + first) * item,
                  std::span(raw).subspan(j * count * item, count * item));
      }
    } else {
      file.read(header.data_offset + (rows.begin + first) * cols * item,
                std::span(raw).first(count * cols * item));
    }
    watch.lap("read");
    const Index row_step = header.fortran_order ? item : cols * item;
    const Index column_step = header.fortran_order ? count * item : item;
    for (Index i = 0; i < count; ++i) {
      for (Index j = 0; j < cols; ++j) {
        points(first + i, j) =
            static_cast<T>(load<Stored>(&raw[i * row_step + j * column_step], header.order));
      }
    }
    watch.lap("convert");
  }
  return points;
}

decltype(&read_rows<float>) reader_for(const NpyHeader& header) {
  const bool is_signed = header.kind == 'i';
  const bool is_real = header.kind == 'f';
  switch (header.item_bytes) {
    case 1:
      return is_signed ? read_rows<std::int8_t> : read_rows<std::uint8_t>;
    case 2:
      if (is_real) return read_rows<Half>;
      return is_signed ? read_rows<std::int16_t> : read_rows<std::uint16_t>;
    case 4:
      if (is_real) return read_rows<float>;
      return is_signed ? read_rows<std::int32_t> : read_rows<std::uint32_t>;
    default:
      if (is_real) return read_rows<double>;
      return is_signed ? read_rows<std::int64_t> : read_rows<std::uint64_t>;
  }
}

}  // namespace

Input read_npy(const Source& source) {
  const Comm& comm = source.comm;
  const File file = open_everywhere(comm, source.path);
  NpyHeader header;
  comm.agree([&] { header = read_npy_header(file); });
  const auto& shape = header.shape;
  if (shape.empty() || shape.size() > 2) {
    refuse("{} has the shape ({}); points need one or two axes, so save it with .reshape(n, -1)",
           source.path, fmt::join(shape, ", "));
  }
  const Index cols = shape.size() == 2 ? shape[1] : 1;
  check_fits_memory(comm,
                    static_cast<double>(shape[0] * cols * std::max<Index>(header.item_bytes, 4)),
                    source.path);
  Input input;
  source.watch.lap("read");
  comm.agree([&] {
    const Range rows = even_share(shape[0], comm.rank(), comm.size());
    input.data = reader_for(header)(file, header, rows, cols, source.watch);
  });
  source.watch.lap("read");
  return input;
}

}  // namespace rowflock::io
