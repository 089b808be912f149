#include <fmt/ranges.h>

#include "io/arrays/array.hpp"
#include "io/arrays/npy_header.hpp"

namespace rowflock::io {
namespace {

template <class Stored>
void to_doubles_in_place(std::byte* values, Index count) {
  for (Index i = count; i-- > 0;) {
    const auto value =
        static_cast<double>(load<Stored>(values + i * sizeof(Stored), std::endian::native));
    std::memcpy(values + i * sizeof value, &value, sizeof value);
  }
}

/// Of an array with one or two axes.
void read_box(const File& file, const NpyHeader& header, const Array& array, const Box& box,
              std::byte* out) {
  const Index item = header.item_bytes;
  const Index width = box.size() == 2 ? array.shape[1] : 1;
  const Range columns = box.size() == 2 ? box[1] : Range{0, 1};
  const Index count = box[0].size() * columns.size();
  std::byte* to = out;
  for_each_piece(box[0], columns.size() == width ? box[0].size() : 1, [&](Range rows) {
    const Index size = rows.size() * columns.size() * item;
    file.read(header.data_offset + (rows.begin * width + columns.begin) * item,
              std::span(to, size));
    to += size;
  });
  if (header.order != std::endian::native) {
    for (Index i = 0; i < count; ++i) std::reverse(out + i * item, out + (i + 1) * item);
  }
  if (header.kind == 'i' && item == 4) to_doubles_in_place<std::int32_t>(out, count);
  if (header.kind == 'u' && item == 4) to_doubles_in_place<std::uint32_t>(out, count);
  if (header.kind == 'i' && item == 8) to_doubles_in_place<std::int64_t>(out, count);
  if (header.kind == 'u' && item == 8) to_doubles_in_place<std::uint64_t>(out, count);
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
  if (header.shape.empty() || header.shape.size() > 2) {
    refuse("{} has the shape ({}); points need one or two axes, so save it with .reshape(n, -1)",
           source.path, fmt::join(header.shape, ", "));
  }
  // NumPy has no bfloat16 of its own, and saves that of ml_dtypes as two raw bytes.
  const bool is_raw = header.kind == 'V';
  Array array{.shape = header.shape,
              .element = is_raw ? Element::bfloat16 : element_for(header.kind, header.item_bytes),
              .is_reversed = header.fortran_order};
  if (header.fortran_order) std::ranges::reverse(array.shape);
  array.read = [&](const Box& box, std::byte* out) { read_box(file, header, array, box, out); };
  if (header.order == std::endian::native && (header.kind == 'f' || header.item_bytes <= 2))
    array.stream = stream_from(source.path, header.data_offset, array);
  Input input = read_array(source, array);
  if (is_raw) input.notes.emplace_back("its values of two raw bytes are taken as bfloat16");
  return input;
}

}  // namespace rowflock::io
