#include "io/text/number_style.hpp"
#include "core/text.hpp"
#include "io/text/numbers.hpp"

namespace rowflock::io {
namespace {

LineError two_readings(std::string_view cell, Index column) {
  return LineError(fmt::format("{} may hold a decimal mark or a thousands separator; say which "
                               "mark is the decimal one with `decimal = .` or `decimal = ,`",
                               excerpt(cell)),
                   column);
}

char other_mark(char mark) {
  return mark == '.' ? ',' : '.';
}

/// What the cells of one column show.
struct Evidence {
  Index for_point = 0;
  Index for_comma = 0;
  bool has_bare_integers = false;
  /// A cell such as 1,234 or 1.234, and its line.
  std::string_view unclear;
  Index unclear_line = 0;

  void add(std::string_view cell, Index line) {
    const std::size_t mark = cell.find_first_of(".,");
    if (mark == std::string_view::npos) {
      has_bare_integers = has_bare_integers || (cell.size() <= 3 && cell != "0");
      return;
    }
    bool point = to_shown_number(cell, '.').has_value();
    bool comma = to_shown_number(cell, ',').has_value();
    // No price has three decimals, so the mark in $1,234 groups thousands.
    if (point && comma && has_currency(cell)) (cell[mark] == '.' ? point : comma) = false;
    if (point != comma) ++(point ? for_point : for_comma);
    if (point && comma && unclear.empty()) std::tie(unclear, unclear_line) = std::pair(cell, line);
  }
};

}  // namespace

std::optional<double> NumberStyle::read(std::string_view cell, Index column) const {
  const std::optional<double> value = to_shown_number(cell, decimal);
  if (is_certain || to_number(cell, plain_decimal)) return value;
  const std::optional<double> other = to_shown_number(cell, other_mark(decimal));
  if (value && other && *value != *other) throw two_readings(cell, column);
  return value || plain_decimal == decimal ? value : other;
}

NumberStyle find_number_style(const TextFile& file, const Records& records, Position body,
                              const Roles& roles, char delimiter, std::optional<char> given) {
  if (given) return {*given, *given};
  std::vector<Evidence> columns(roles.size());
  for (const Record& record : records) {
    if (record.start.line < body.line) continue;
    for (std::size_t j = 0; j < std::min(record.cells.size(), roles.size()); ++j) {
      if (roles[j] == Role::number && record.kinds[j] == CellKind::number)
        columns[j].add(record.cells[j], record.start.line);
    }
  }
  Index for_point = 0;
  Index for_comma = 0;
  for (const Evidence& column : columns) {
    for_point += column.for_point;
    for_comma += column.for_comma;
  }
  if (for_comma > for_point) return {',', ','};
  if (for_point > 0) return {};

  // Semicolons part the cells where commas are decimal marks, and points group thousands.
  std::optional<char> decimal;
  for (std::size_t j = 0; j < columns.size(); ++j) {
    const Evidence& column = columns[j];
    if (column.unclear.empty()) continue;
    const char mark = column.unclear[column.unclear.find_first_of(".,")];
    const bool may_group = delimiter != ',' && column.has_bare_integers;
    if (mark != (delimiter == ';' ? ',' : '.') || (mark == '.' && may_group))
      file.refuse_at(column.unclear_line, two_readings(column.unclear, static_cast<Index>(j) + 1));
    decimal = mark;
  }
  return decimal ? NumberStyle{*decimal, *decimal}
                 : NumberStyle{'.', delimiter == ';' ? '\0' : '.', false};
}

}  // namespace rowflock::io
