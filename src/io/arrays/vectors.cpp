// The little-endian formats of the large nearest-neighbour benchmarks. In .fvecs and .bvecs, each
// row starts with its length. The .*bin files start with their numbers of rows and columns.

#include "io/arrays/array.hpp"
#include "points/views.hpp"
#include "storage/file_bytes.hpp"

namespace rowflock::io {
namespace {

constexpr Index count_bytes = sizeof(std::uint32_t);

Element element_in(std::string_view extension) {
  if (extension == ".fvecs" || extension == ".fbin") return Element::float32;
  if (extension == ".f16bin") return Element::float16;
  return extension == ".i8bin" ? Element::int8 : Element::uint8;
}

/// Rows without the lengths in front of them, which it checks.
class WithoutLengths final : public DenseSource {
 public:
  /// `framed` has each row as bytes. Messages count from `first_row`.
  WithoutLengths(DensePointer framed, Element type, std::string path, Index first_row)
      : DenseSource(framed->rows(), (framed->dim() - count_bytes) / size_of(type), type),
        framed_(std::move(framed)),
        path_(std::move(path)),
        first_row_(first_row) {}

  void verify() const override { framed_->verify(); }
  bool is_streamed() const override { return true; }
  Index rows_streamed() const override { return framed_->rows_streamed(); }

  void read(Index first, Index count, std::byte* out) const override {
    Buffer<Local> list(count);
    std::ranges::iota(list, static_cast<Local>(first));
    take(list, out);
  }

  void take(std::span<const Local> list, std::byte* out) const override {
    const Index stride = framed_->dim();
    for_each_piece({0, std::ssize(list)}, ceil_div(256 << 10, stride), [&](Range piece) {
      Buffer<std::byte> raw(piece.size() * stride);
      framed_->take(list.subspan(piece.begin, piece.size()), raw.data());
      for (Index i = 0; i < piece.size(); ++i) {
        if (const Index length = load<std::int32_t>(&raw[i * stride], std::endian::little);
            length != dim()) {
          verify();
          refuse("{}: row {} (counting from 0) has {} values, and the first has {}", path_,
                 first_row_ + list[piece.begin + i], length, dim());
        }
        out = std::copy_n(&raw[i * stride + count_bytes], row_bytes(), out);
      }
    });
  }

 private:
  DensePointer framed_;
  std::string path_;
  Index first_row_;
};

}  // namespace

Input read_vectors(const Source& source) {
  const std::string extension = FileKind(source.path).extension;
  const File file = open_everywhere(source.comm, source.path);
  if (file.size() == 0) return {};
  const bool has_lengths = extension.ends_with("vecs");
  std::array<std::byte, 2 * count_bytes> start{};
  source.comm.agree(
      [&] { file.read(0, std::span(start).first(has_lengths ? count_bytes : start.size())); });
  const Index first = load<std::uint32_t>(start.data(), std::endian::little);
  const Index dim =
      has_lengths ? first : load<std::uint32_t>(&start[count_bytes], std::endian::little);
  Array array{.shape = {first, dim}, .element = element_in(extension)};
  const Index stride = dim * size_of(array.element) + (has_lengths ? count_bytes : 0);
  if (has_lengths) {
    if (dim < 1 || file.size() % stride != 0)
      refuse("{} is cut short, or is no {} file: its {} bytes are not whole rows of {} values",
             source.path, extension, file.size(), dim);
    array.shape[0] = file.size() / stride;
    array.stream = [&](Range rows) -> DensePointer {
      return std::make_shared<WithoutLengths>(
          rows_in(streamed(File::open(source.path)), rows.begin * stride,
                  {rows.size(), stride, Element::uint8}),
          array.element, source.path, rows.begin);
    };
  } else {
    const double promised = static_cast<double>(first) * static_cast<double>(stride) + start.size();
    if (promised != static_cast<double>(file.size()))
      refuse(
          "{} is cut short, or is no {} file: {} rows of {} values take {:.0f} bytes, and it has "
          "{}",
          source.path, extension, first, dim, promised, file.size());
    array.stream = stream_from(source.path, start.size(), array);
  }
  array.read = [&](const Box& box, std::byte* out) {
    only_columns(array.stream(box[0]), box[1])->read(0, box[0].size(), out);
  };
  return read_array(source, array);
}

}  // namespace rowflock::io
