#include <fmt/format.h>

#include <charconv>

#include "io/fields.hpp"
#include "io/npy_header.hpp"
#include "rowflock/io.hpp"

namespace rowflock {
namespace {

/// Text under construction. Numbers take the fewest digits that read back to the same value.
class Text {
 public:
  template <class Number>
  void number(Number value, char after) {
    constexpr std::size_t longest = 32;
    const std::size_t at = bytes_.size();
    bytes_.resize(at + longest);
    char* end = std::to_chars(&bytes_[at], &bytes_[at] + longest, value).ptr;
    *end++ = after;
    bytes_.resize(end - bytes_.data());
  }

  /// A cell that no spreadsheet will take for a formula, or for two cells.
  void cell(std::string_view text, char after) {
    const bool formula = text.find_first_of("=+-@\t\r") == 0 && !io::to_number(text);
    const bool quoted = text.find_first_of(",;\"\t\r\n") != std::string_view::npos;
    if (quoted) bytes_.push_back('"');
    if (formula) bytes_.push_back('\'');
    for (const char c : text) bytes_.insert(bytes_.end(), c == '"' ? 2 : 1, c);
    if (quoted) bytes_.push_back('"');
    bytes_.push_back(after);
  }

  std::string_view view() const { return {bytes_.data(), bytes_.size()}; }
  std::span<const std::byte> bytes() const { return as_bytes(std::span(bytes_)); }

 private:
  Buffer<char> bytes_;
};

/// Code points; a byte that starts no valid sequence stands for itself.
std::u32string decode(std::string_view utf8) {
  std::u32string text;
  for (std::size_t i = 0; i < utf8.size();) {
    const auto lead = static_cast<unsigned char>(utf8[i++]);
    const int length = std::countl_one(lead);
    char32_t point = lead & (0x7FU >> length);
    int have = 1;
    for (; have < length && i < utf8.size() && (utf8[i] & 0xC0) == 0x80; ++have) {
      point = point << 6U | (utf8[i++] & 0x3FU);
    }
    text += have == length && length > 1 && point <= 0x10FFFF ? point : char32_t{lead};
  }
  return text;
}

void write_strings(const Comm& comm, const std::string& path, const std::vector<std::string>& ids) {
  Index width = 1;
  for (const std::string& id : ids) width = std::max(width, std::ssize(decode(id)));
  width = comm.max(width);
  Matrix<char32_t> padded;
  comm.agree([&] {
    padded = Matrix<char32_t>(std::ssize(ids), width, 0);
    for (Index i = 0; i < padded.rows; ++i) std::ranges::copy(decode(ids[i]), &padded(i, 0));
  });
  io::write_in_rank_order(comm, path,
                          io::format_npy_header(fmt::format("U{}", width), {comm.sum(padded.rows)}),
                          as_bytes(std::span(padded.values)));
}

}  // namespace

void write_npy(MPI_Comm caller, const std::string& path, const ArrayView& array) {
  const Comm comm(caller);
  std::vector<Index> shape{comm.sum(array.rows)};
  if (array.cols) shape.push_back(*array.cols);
  const auto write = [&]<class T>(const T* values) {
    const std::string type = fmt::format("{}{}", std::is_integral_v<T> ? 'i' : 'f', sizeof(T));
    io::write_in_rank_order(comm, path, io::format_npy_header(type, shape),
                            as_bytes(std::span(values, array.rows * array.cols.value_or(1))));
  };
  std::visit(write, array.data);
}

void write_npy(MPI_Comm comm, const std::string& path, const RowIds& ids) {
  if (const auto* numbers = std::get_if<Buffer<Index>>(&ids))
    write_npy(comm, path, ArrayView(*numbers));
  const auto* names = std::get_if<std::vector<std::string>>(&ids);
  if (names == nullptr) return;
  // IDs that are integers, spelled the one usual way, come back as integers.
  Buffer<Index> numbers;
  for (const std::string& name : *names) {
    const std::optional<Index> number = io::to_integer(name);
    if (!number || std::to_string(*number) != name) break;
    numbers.push_back(*number);
  }
  const Comm ranks(comm);
  if (ranks.any(numbers.size() < names->size())) {
    write_strings(ranks, path, *names);
  } else {
    write_npy(comm, path, ArrayView(numbers));
  }
}

void write_csv(MPI_Comm caller, const std::string& path, const ArrayView& array,
               std::span<const std::string> columns, const RowIds& ids) {
  const Comm comm(caller);
  const auto* numbers = std::get_if<Buffer<Index>>(&ids);
  const auto* names = std::get_if<std::vector<std::string>>(&ids);
  Text header;
  if (!columns.empty() && (numbers != nullptr || names != nullptr)) header.cell("id", ',');
  for (const std::string& column : columns)
    header.cell(column, &column == &columns.back() ? '\n' : ',');

  Text body;
  const auto format = [&](const auto* values) {
    for (Index i = 0; i < array.rows; ++i) {
      if (numbers != nullptr) body.number((*numbers)[i], ',');
      if (names != nullptr) body.cell((*names)[i], ',');
      for (Index left = array.cols.value_or(1); left > 0; --left) {
        body.number(*values++, left > 1 ? ',' : '\n');
      }
    }
  };
  comm.agree([&] { std::visit(format, array.data); });
  io::write_in_rank_order(comm, path, header.view(), body.bytes());
}

void write_matrix_market(MPI_Comm caller, const std::string& path, const Graph& graph) {
  const Comm comm(caller);
  const Index first = comm.sum_before(graph.rows());
  Text body;
  Index entries = 0;
  comm.agree([&] {
    for (Index i = 0; i < graph.rows(); ++i) {
      for (Index e = graph.offsets[i]; e < graph.offsets[i + 1]; ++e) {
        if (graph.neighbors[e] > first + i) continue;
        body.number(first + i + 1, ' ');
        body.number(graph.neighbors[e] + 1, ' ');
        body.number(graph.weights[e], '\n');
        ++entries;
      }
    }
  });
  const Index n = comm.sum(graph.rows());
  const std::string header = fmt::format(
      "%%MatrixMarket matrix coordinate real symmetric\n{} {} {}\n", n, n, comm.sum(entries));
  io::write_in_rank_order(comm, path, header, body.bytes());
}

}  // namespace rowflock
