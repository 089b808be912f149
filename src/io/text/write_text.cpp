#include <fmt/format.h>

#include <charconv>

#include "io/text/quoting.hpp"
#include "rowflock/io.hpp"
#include "storage/shared_write.hpp"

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

  /// A cell that no spreadsheet will take for a formula or for two cells, and no reader for a
  /// comment.
  void cell(std::string_view text, char after) {
    const bool formula = io::needs_guard(text);
    guarded_ += formula ? 1 : 0;
    const bool quoted =
        text.find_first_of(",;\"\t\r\n") != std::string_view::npos || text.starts_with('#');
    if (quoted) bytes_.push_back('"');
    if (formula) bytes_.push_back('\'');
    for (const char c : text) bytes_.insert(bytes_.end(), c == '"' ? 2 : 1, c);
    if (quoted) bytes_.push_back('"');
    bytes_.push_back(after);
  }

  Index guarded() const { return guarded_; }
  std::string_view view() const { return {bytes_.data(), bytes_.size()}; }
  std::span<const std::byte> bytes() const { return as_bytes(std::span(bytes_)); }

 private:
  Buffer<char> bytes_;
  Index guarded_ = 0;
};

}  // namespace

Index write_csv(MPI_Comm caller, const std::string& path, const ArrayView& array,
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
  write_in_rank_order(comm, path, header.view(), body.bytes());
  return header.guarded() + comm.sum(body.guarded());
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
  write_in_rank_order(comm, path, header, body.bytes());
}

}  // namespace rowflock
