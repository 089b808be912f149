#include "io/text/row_parser.hpp"
#include "core/text.hpp"
#include "io/text/numbers.hpp"

namespace rowflock::io {

void RowParser::parse(std::string_view record) {
  const std::size_t n_values = rows.values.size();
  const std::size_t n_ids = rows.ids.size();
  if (parse_plain(record)) return;
  rows.values.resize(n_values);
  rows.ids.resize(n_ids);
  const bool is_row_of_tabs = layout_.delimiter == '\t' &&
                              std::ranges::count(record, '\t') + 1 == std::ssize(layout_.roles);
  if (trim(record).empty() && !is_row_of_tabs) return;
  if (!starts_as_comment(record)) return parse_any(record);
  if (is_comment(record)) return;
  try {
    parse_any(record);
  } catch (const LineError& error) {
    throw LineError(
        fmt::format("{}; if the line is a comment, pass `comments = true`", error.what()),
        error.column);
  }
}

[[gnu::flatten]] bool RowParser::parse_plain(std::string_view record) {
  const char* at = record.data();
  const char* const end = at + record.size();
  rows.values.resize(rows.values.size() + dim_);
  double* out = rows.values.data() + rows.values.size() - dim_;
  const char delimiter = layout_.delimiter;
  const char decimal = layout_.style.plain_decimal;
  if (dim_ == std::ssize(layout_.roles) && decimal != delimiter) {
    Index j = 0;
    const char* next = at;
    while ((next = take_number(next, end, decimal, out[j])) != nullptr && ++j < dim_ &&
           *next++ == delimiter) {
    }
    if (j == dim_ && next == end) return true;
  }
  for (const Role& role : layout_.roles) {
    const bool is_first = &role == layout_.roles.data();
    if (!is_first && (at == end || *at++ != delimiter)) return false;
    while (*at == ' ') ++at;
    if (is_first && *at == '#') return false;
    const bool quoted = *at == '"';
    if (quoted) ++at;
    if (role == Role::number) {
      at = take_number(at, end, decimal, *out++);
      if (at == nullptr || (decimal == delimiter && !quoted)) return false;
    } else {
      const char* const start = at;
      const char stop = quoted ? '"' : delimiter;
      while (at != end && *at != stop && *at != '\t') ++at;
      if (role == Role::empty ? at != start : at == start && delimiter == blanks) return false;
      if (role == Role::id) rows.ids.push_back(cell_text(trim({start, at})));
    }
    if (quoted && (at == end || *at++ != '"')) return false;
  }
  return at == end;
}

bool RowParser::is_comment(std::string_view record) {
  if (options_.comments == false) return false;
  Record line{record, {}, {}};
  line.cut(layout_.delimiter);
  const Marked kind =
      options_.comments ? Marked::comment : classify_marked(line, layout_.roles, layout_.delimiter);
  if (kind == Marked::ambiguous)
    reject("{} may be a comment or a row; pass `comments = true|false`", excerpt(record));
  // The rows that such a quote takes in would be lost with the comment.
  if (kind != Marked::row && record.find_first_of("\r\n") != std::string_view::npos)
    throw LineError(open_quote);
  rows.hash_rows_kept += kind == Marked::row ? 1 : 0;
  rows.hash_rows_skipped += kind == Marked::disabled_row ? 1 : 0;
  return kind != Marked::row;
}

void RowParser::parse_any(std::string_view record) {
  if (!split_cells(record, layout_.delimiter, cells_)) throw LineError(open_quote);
  const Roles& roles = layout_.roles;
  while (cells_.size() > roles.size() && cells_.back().empty()) cells_.pop_back();
  while (cells_.size() < roles.size() &&
         (options_.missing != Missing::refuse || roles[cells_.size()] == Role::empty))
    cells_.emplace_back();
  if (cells_.size() != roles.size()) {
    throw LineError(
        fmt::format("the row has {} fields, and the others have {}", cells_.size(), roles.size()),
        static_cast<Index>(std::min(cells_.size(), roles.size())) + 1);
  }
  if (options_.missing != Missing::drop && repeats_header())
    reject("the line repeats the header; remove it, or pass the files that were joined one by one");
  for (std::size_t j = 0; j < roles.size(); ++j) {
    const auto column = static_cast<Index>(j) + 1;
    if (roles[j] == Role::number) rows.values.push_back(number(cells_[j], column));
    if (roles[j] == Role::id) rows.ids.push_back(cell_text(cells_[j]));
    if (roles[j] == Role::empty && kind_of(cells_[j]) == CellKind::number) {
      throw LineError(
          "a number stands in a column that starts with empty cells; choose with `columns`",
          column);
    }
  }
}

bool RowParser::repeats_header() const {
  const std::vector<std::string>& names = layout_.heading.names;
  if (names.size() != cells_.size()) return false;
  for (std::size_t j = 0; j < names.size(); ++j) {
    if (layout_.roles[j] == Role::number &&
        (cells_[j].empty() || cell_text(cells_[j]) != names[j] || is_number(cells_[j])))
      return false;
  }
  return true;
}

double RowParser::number(std::string_view cell, Index column) const {
  const std::optional<double> value = layout_.style.read(cell, column);
  if (value && std::isfinite(*value)) return *value;
  // A number that cannot be read is not a gap.
  const bool is_gap = value ? std::isnan(*value) : !resembles_number(cell) && !is_number(cell);
  if (is_gap && options_.missing != Missing::refuse) return NAN;
  if (cell.empty() || (value && std::isnan(*value))) {
    const std::vector<std::string>& names = layout_.heading.names;
    throw LineError(
        fmt::format(
            "{}{}; `missing = drop` leaves such rows out, and `missing = mean` fills the gaps",
            value ? "the value is NaN" : "the cell is empty",
            names.empty() ? "" : " in " + excerpt(names[column - 1])),
        column);
  }
  const char* const mark = layout_.style.decimal == ',' ? " with a decimal comma; see `decimal`"
                                                        : " with a decimal point; see `decimal`";
  throw LineError(fmt::format("{} is not a {}number{}", excerpt(cell), value ? "finite " : "",
                              value || is_gap ? "" : mark),
                  column);
}

}  // namespace rowflock::io
