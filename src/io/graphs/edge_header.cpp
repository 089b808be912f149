#include "io/graphs/edge_header.hpp"

#include "io/text/header.hpp"
#include "io/text/numbers.hpp"

namespace rowflock::io {
namespace {

using Rows = std::span<const Record>;

/// Titles and the header stand within this many records of the top.
constexpr std::size_t top_records = 10;

/// Text that would not come back as it is from an integer: a word, 007, or a number beyond 2⁶³.
bool is_vertex_name(std::string_view cell) {
  const bool only_digits = cell.find_first_not_of("0123456789") == std::string_view::npos;
  return !cell.empty() &&
         (only_digits ? (cell[0] == '0' && cell.size() > 1) || !to_integer(cell)
                      : !to_number(cell) || std::isalpha(static_cast<unsigned char>(cell[0])) != 0);
}

bool is_pair(const Record& row) {
  return row.cells.size() > 1 && !row.cells[1].empty();
}

bool share_a_vertex(const Record& a, const Record& b) {
  return is_pair(a) && is_pair(b) &&
         (a.cells[0] == b.cells[0] || a.cells[0] == b.cells[1] || a.cells[1] == b.cells[0] ||
          a.cells[1] == b.cells[1]);
}

bool is_rs_header(Rows rows, char delimiter) {
  return rows.size() > 1 && rows[1].cells.size() > 2 &&
         omits_row_names(rows[0], rows, delimiter, rows[1].cells.size(), false);
}

/// Whether the first of the `rows` is a header by its words alone.
bool is_known_header(Rows rows, char delimiter, const ReadOptions& options) {
  const ColumnNames names = rows[0].texts();
  // pandas numbers the columns that have no names.
  const std::size_t first = starts_with_row_numbers(names) ? 1 : 0;
  if (names.size() > 1 && names[first] == "0" && names[first + 1] == "1")
    return first == 1 ||
           (rows.size() > 1 && std::ranges::all_of(rows.subspan(1), [](const Record& row) {
              return row.kinds[0] == CellKind::word;
            }));
  if (rows[0].count(CellKind::number) > 0 || rows[0].count(CellKind::word) < 2) return false;
  const auto is_there = [&](const std::string& name) {
    return !is_number(name) && std::ranges::count(names, name) > 0;
  };
  return first == 1 || find_ends(names) || std::ranges::any_of(options.columns, is_there) ||
         (rows[0].text.starts_with('"') && is_rs_header(rows, delimiter));
}

/// Where a list of integer vertices starts, below words that are no vertices.
std::optional<std::size_t> first_numbered_edge(Rows rows) {
  for (std::size_t i = 0; i < rows.size() && i <= top_records; ++i) {
    const Record& row = rows[i];
    if (row.cells.size() > 1 &&
        (row.kinds[0] == CellKind::number || row.kinds[1] == CellKind::number))
      return has_vertex_names(rows.subspan(i), {}) ? std::nullopt : std::optional(i);
    const auto recurs = [&](const Record& later) { return share_a_vertex(row, later); };
    if (std::ranges::any_of(rows.subspan(i + 1), recurs)) break;
  }
  return std::nullopt;
}

/// The first pair of names, unless it has words where the next has a weight.
std::size_t first_named_edge(Rows rows) {
  const std::size_t width = std::max<std::size_t>(rows.back().cells.size(), 3);
  const auto first = std::ranges::find_if(
      rows, [&](const Record& row) { return is_pair(row) && row.cells.size() <= width; });
  const bool words_above_numbers = rows.end() - first > 1 && first->count(CellKind::number) == 0 &&
                                   first->cells.size() > 2 && first[1].count(CellKind::number) > 0;
  return first - rows.begin() + (words_above_numbers ? 1 : 0);
}

std::size_t first_edge(Rows rows, char delimiter, const ReadOptions& options) {
  const auto numbered = options.vertex_names ? std::nullopt : first_numbered_edge(rows);
  const std::size_t first = numbered ? *numbered : first_named_edge(rows);
  for (std::size_t i = 0; i <= first && i < std::min(top_records, rows.size()); ++i) {
    if (is_known_header(rows.subspan(i), delimiter, options)) return i + 1;
  }
  return first;
}

}  // namespace

bool has_vertex_names(Rows edges, Ends ends) {
  Index named = 0;
  Index counted = 0;
  for (const Record& edge : edges) {
    if (edge.cells.size() <= std::max(ends.source, ends.target) ||
        (edge.marked_as_comment && !edges[0].marked_as_comment))
      continue;
    ++counted;
    if (is_vertex_name(edge.cells[ends.source]) || is_vertex_name(edge.cells[ends.target])) ++named;
  }
  return named > 0 && (named == counted || (named > 1 && 10 * named >= counted));
}

EdgeHeader find_edge_header(const Records& all, const Records& rows, char delimiter,
                            const ReadOptions& options) {
  const std::size_t first = rows.empty() ? 0 : first_edge(rows, delimiter, options);
  if (first == rows.size()) return {{}, false, first};
  const bool is_below_names =
      first > 0 && (rows[first - 1].cells.size() >= rows[first].cells.size() ||
                    is_known_header(Rows(rows).subspan(first - 1), delimiter, options));
  if (options.header == false) return {{}, false, is_below_names ? first - 1 : first};
  if (!is_below_names) {
    ColumnNames commented =
        commented_names(all, rows[first].start, delimiter, rows[first].cells.size());
    if (find_ends(commented)) return {std::move(commented), false, first};
    if (!options.header) return {{}, false, first};
  }
  const std::size_t below = is_below_names ? first : first + 1;
  ColumnNames names = rows[below - 1].texts();
  if (is_rs_header(Rows(rows).subspan(below - 1), delimiter)) names.emplace(names.begin());
  return {std::move(names), true, below};
}

}  // namespace rowflock::io
