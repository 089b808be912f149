#include "io/arrays/npy_header.hpp"
#include "core/text.hpp"
#include "io/text/numbers.hpp"
#include "io/text/quoting.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace rowflock::io {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

/// What follows `'key':` in the header's dictionary.
std::string_view value_of(const File& file, std::string_view dictionary, std::string_view key) {
  const std::size_t colon = dictionary.find(':', dictionary.find(key));
  if (colon == std::string_view::npos) refuse("{}: the .npy header has no {}", file.path(), key);
  return trim(dictionary.substr(colon + 1));
}

void read_type(const File& file, std::string_view value, bool allows_text, NpyHeader& header) {
  const std::string_view type = trim(value.substr(0, value.find_first_of(",}")));
  const std::string_view code = type.size() == 5 ? type.substr(2, 2) : "";
  const std::string_view length = type.size() > 4 ? type.substr(3, type.size() - 4) : "";
  if (const auto characters = to_integer(length);
      allows_text && characters > 0 && characters < 1 << 24 && type.substr(1, 2) == "<U") {
    header.kind = 'U';
    header.item_bytes = 4 * *characters;
    return;
  }
  for (const char* known :
       {"f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1", "V2"}) {
    if (code != known) continue;
    header.kind = code[0];
    header.item_bytes = code[1] - '0';
    if (type[1] == '<') header.order = std::endian::little;
    if (type[1] == '>') header.order = std::endian::big;
    return;
  }
  refuse("{} holds the type {}, not plain real numbers; save it with .astype('float64')",
         file.path(), excerpt(type));
}

std::vector<Index> read_shape(const File& file, std::string_view value) {
  const std::size_t close = value.find(')');
  std::vector<std::string_view> fields;
  if (!value.starts_with('(') || close == std::string_view::npos ||
      !split_cells(value.substr(1, close - 1), ',', fields)) {
    refuse("{}: the .npy header's shape is damaged", file.path());
  }
  if (fields.back().empty()) fields.pop_back();
  std::vector<Index> shape;
  for (std::string_view field : fields) {
    if (field.ends_with('L')) field.remove_suffix(1);  // written by Python 2
    const std::optional<Index> extent = to_integer(field);
    if (!extent || *extent < 0) refuse("{}: {} is not a size", file.path(), excerpt(field));
    shape.push_back(*extent);
  }
  return shape;
}

}  // namespace

NpyHeader read_npy_header(const File& file, bool allows_text) {
  const std::string head = file.read_text(0, 1 << 16);
  if (head.size() < 12 || !head.starts_with(magic)) refuse("{} is not a .npy file", file.path());
  const std::byte* length_field = std::as_bytes(std::span(head)).data() + 8;
  const bool first_version = head[6] == 1;
  const Index start = first_version ? 10 : 12;
  const Index length = first_version ? load<std::uint16_t>(length_field, std::endian::little)
                                     : load<std::uint32_t>(length_field, std::endian::little);
  if (start + length > std::ssize(head)) {
    refuse("{}: the .npy header is cut short or too long", file.path());
  }

  const std::string_view dictionary = std::string_view(head).substr(start, length);
  NpyHeader header;
  header.data_offset = start + length;
  read_type(file, value_of(file, dictionary, "descr"), allows_text, header);
  header.fortran_order = value_of(file, dictionary, "fortran_order").starts_with("True");
  header.shape = read_shape(file, value_of(file, dictionary, "shape"));

  auto bytes = static_cast<double>(header.item_bytes);
  for (const Index extent : header.shape) bytes *= static_cast<double>(extent);
  if (bytes > static_cast<double>(file.size() - header.data_offset)) {
    refuse("{} is shorter than its header says: the shape ({}) needs {:.0f} bytes, and {} follow",
           file.path(), fmt::join(header.shape, ", "), bytes, file.size() - header.data_offset);
  }
  return header;
}

std::string format_npy_header(std::string_view type, const std::vector<Index>& shape) {
  std::string dictionary =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  std::endian::native == std::endian::little ? '<' : '>', type,
                  fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  dictionary.resize(round_up(std::ssize(dictionary) + 11, 64) - 11, ' ');
  dictionary += '\n';
  const auto byte = [](std::size_t value) { return static_cast<char>(value & 0xFFU); };
  return std::string(magic) + byte(1) + byte(0) + byte(dictionary.size()) +
         byte(dictionary.size() >> 8U) + dictionary;
}

}  // namespace rowflock::io
