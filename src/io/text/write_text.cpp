#include <fmt/format.h>

#include <charconv>

#include "io/text/quoting.hpp"
#include "rowflock/io.hpp"
#include "storage/shared_write.hpp"

namespace rowflock {
namespace {

constexpr Index piece_values = 4096;
/// Less than the work has just given back.
constexpr Index kept_bytes = 8 << 20;
constexpr Index kept_row_bytes = 12;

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

  /// A line of Matrix Market, which counts from 1.
  void entry(Index row, Index column, double value) {
    number(row + 1, ' ');
    number(column + 1, ' ');
    number(value, '\n');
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

  const Index width = array.cols.value_or(1);
  const Index step = ceil_div(piece_values, std::max<Index>(width, 1));
  const auto format = [&](Index piece) {
    Text text;
    const auto rows = [&](const auto* values) {
      for (Index i = piece * step; i < std::min(array.rows, (piece + 1) * step); ++i) {
        if (numbers != nullptr) text.number((*numbers)[i], ',');
        if (names != nullptr) text.cell((*names)[i], ',');
        for (Index j = 0; j < width; ++j)
          text.number(values[i * width + j], j + 1 < width ? ',' : '\n');
      }
    };
    std::visit(rows, array.data);
    return text;
  };
  // A rank's place in the file follows from the sizes. What is not kept is formatted again.
  std::vector<Text> kept;
  Buffer<Index> starts{0};
  Index guarded = 0;
  comm.agree([&] {
    for (Index piece = 0; piece * step < array.rows; ++piece) {
      Text text = format(piece);
      starts.push_back(starts.back() + std::ssize(text.bytes()));
      guarded += text.guarded();
      if (starts.back() < kept_bytes + array.rows * kept_row_bytes) kept.push_back(text);
    }
  });
  Text latest;
  write_in_rank_order(
      comm, path, header.view(), Share(std::move(starts), [&](Index piece) {
        return (piece < std::ssize(kept) ? kept[piece] : latest = format(piece)).bytes();
      }));
  return header.guarded() + comm.sum(guarded);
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
        body.entry(first + i, graph.neighbors[e], graph.weights[e]);
        ++entries;
      }
    }
  });
  const Index n = comm.sum(graph.rows());
  const std::string header = fmt::format(
      "%%MatrixMarket matrix coordinate real symmetric\n{} {} {}\n", n, n, comm.sum(entries));
  write_in_rank_order(comm, path, header, body.bytes());
}

void write_matrix_market(MPI_Comm caller, const std::string& path, SparseView rows) {
  const Comm comm(caller);
  const Index first = comm.sum_before(rows.rows());
  Text body;
  comm.agree([&] {
    for (Index i = 0; i < rows.rows(); ++i) {
      for (Index e = rows.offsets[i]; e < rows.offsets[i + 1]; ++e)
        body.entry(first + i, rows.columns[e], rows.values[e]);
    }
  });
  write_in_rank_order(comm, path,
                      fmt::format("%%MatrixMarket matrix coordinate real general\n{} {} {}\n",
                                  comm.sum(rows.rows()), rows.dim, comm.sum(rows.offsets.back())),
                      body.bytes());
}

}  // namespace rowflock
