#include "io/arrays/array.hpp"
#include "io/arrays/npy_header.hpp"

namespace rowflock::io {
namespace {

/// An IEEE half-precision number.
struct Half {
  std::uint16_t bits;

  explicit operator float() const {
    // Shifted into a float's place, the exponent is 112 too low. Subnormals come out right too.
    const std::uint32_t shifted = (bits & 0x7FFFU) << 13U;
    const float magnitude = shifted >= 0x0F800000U ? std::bit_cast<float>(shifted | 0x7F800000U)
                                                   : std::bit_cast<float>(shifted) * 0x1p112F;
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(magnitude) | (bits & 0x8000U) << 16U);
  }
};

template <class Stored>
void read_rows(const File& file, const NpyHeader& header, Range rows, Index cols,
               ArrayDestination destination, Stopwatch& watch) {
  using T = std::conditional_t<sizeof(Stored) <= 2 || std::is_same_v<Stored, float>, float, double>;
  constexpr Index item = sizeof(Stored);
  T* const out = std::get<T*>(destination);
  if (std::is_same_v<Stored, T> && header.order == std::endian::native && !header.fortran_order) {
    file.read(header.data_offset + rows.begin * cols * item,
              as_writable_bytes(std::span(out, rows.size() * cols)));
    return;
  }
  const Index chunk = std::max<Index>(header.fortran_order ? 2048 : 1, (1 << 17) / cols);
  // Columns a power of two apart would fight over the same few cache lines.
  const Index column_bytes = std::min(chunk, rows.size()) * item + (header.fortran_order ? 64 : 0);
  Buffer<std::byte> raw(column_bytes * cols);
  for (Index first = 0; first < rows.size(); first += chunk) {
    const Index count = std::min(chunk, rows.size() - first);
    if (header.fortran_order) {
      for (Index j = 0; j < cols; ++j) {
        file.read(header.data_offset + (j * header.shape[0] + rows.begin + first) * item,
                  std::span(raw).subspan(j * column_bytes, count * item));
      }
    } else {
      file.read(header.data_offset + (rows.begin + first) * cols * item,
                std::span(raw).first(count * cols * item));
    }
    watch.lap("read");
    const auto convert = [&, to = out + first * cols](std::endian order) {
      const auto at = [&](Index byte) { return static_cast<T>(load<Stored>(&raw[byte], order)); };
      if (!header.fortran_order) {
        for (Index i = 0; i < count * cols; ++i) to[i] = at(i * item);
        return;
      }
      for (Index i = 0; i < count; ++i) {
        for (Index j = 0; j < cols; ++j) to[i * cols + j] = at(i * item + j * column_bytes);
      }
    };
    header.order == std::endian::big ? convert(std::endian::big) : convert(std::endian::little);
    watch.lap("convert");
  }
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

std::string to_utf8(std::span<const char32_t> points) {
  std::string text;
  for (const char32_t point : points.first(std::ranges::find(points, 0) - points.begin())) {
    const unsigned tail = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    text += static_cast<char>((tail > 0 ? 0xFF80U >> tail : 0) | point >> (6 * tail));
    for (unsigned i = tail; i-- > 0;) text += static_cast<char>(0x80U | (point >> (6 * i) & 0x3FU));
  }
  return text;
}

}  // namespace

RowIds read_npy_ids(const Comm& comm, const std::string& path) {
  const File file = open_everywhere(comm, path);
  RowIds ids;
  comm.agree([&] {
    const NpyHeader header = read_npy_header(file, true);
    const bool are_numbers = header.kind == 'i' && header.item_bytes == 8;
    if (header.shape.size() != 1 || header.order != std::endian::native ||
        (!are_numbers && header.kind != 'U'))
      refuse("{} holds no IDs", path);
    const Range mine = even_share(header.shape[0], comm.rank(), comm.size());
    const Index offset = header.data_offset + mine.begin * header.item_bytes;
    if (are_numbers)
      return file.read(offset,
                       as_writable_bytes(std::span(ids.emplace<Buffer<Index>>(mine.size()))));
    Matrix<char32_t> padded(mine.size(), header.item_bytes / 4);
    file.read(offset, as_writable_bytes(std::span(padded.values)));
    auto& names = ids.emplace<std::vector<std::string>>();
    for (Index i = 0; i < padded.rows; ++i) names.push_back(to_utf8(padded.row(i)));
  });
  return ids;
}

Input read_npy(const Source& source) {
  const Comm& comm = source.comm;
  const File file = open_everywhere(comm, source.path);
  NpyHeader header;
  comm.agree([&] { header = read_npy_header(file); });
  const ArrayLayout layout{header.shape, fits_float(header.kind == 'f', header.item_bytes)};
  return read_array(source, layout, [&](Range rows, ArrayDestination out) {
    reader_for(header)(file, header, rows, layout.cols(), out, source.watch);
  });
}

}  // namespace rowflock::io
