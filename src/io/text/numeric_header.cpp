#include "io/text/numeric_header.hpp"

#include "io/text/numbers.hpp"

namespace rowflock::io {
namespace {

/// A trait that one row of n has alone comes first by chance in under 1/n of all tables.
constexpr std::size_t rows_to_compare = 10;
/// Fewer numbers than this are often in order by chance.
constexpr std::size_t long_sequence = 6;

using Numbers = std::vector<double>;

double value_of(std::string_view cell) {
  const std::optional<double> with_point = to_shown_number(cell, '.');
  return with_point ? *with_point : to_shown_number(cell, ',').value_or(NAN);
}

bool is_whole(double value) {
  return value == std::floor(value);
}

bool ascends(const Numbers& row) {
  return std::ranges::adjacent_find(row, [](double a, double b) { return !(a < b); }) == row.end();
}

bool is_ordered(const Numbers& row) {
  return ascends(row) || ascends({row.rbegin(), row.rend()});
}

bool are_years(const Numbers& row) {
  return std::ranges::all_of(
      row, [](double value) { return is_whole(value) && value >= 1800 && value <= 2100; });
}

/// In even steps, or in order for too long to be chance.
bool is_sequence(const Numbers& row) {
  const auto is_uneven = [&](double a, double b) {
    return std::abs((b - a) / (row[1] - row[0]) - 1) > 1e-3;
  };
  return row.size() >= 3 && is_ordered(row) &&
         (row.size() >= long_sequence || std::ranges::adjacent_find(row, is_uneven) == row.end());
}

/// Whether each number lies further from its column's other values than those lie from each other.
bool is_far(const Numbers& first, std::span<const Numbers> others) {
  for (std::size_t j = 0; j < first.size(); ++j) {
    double low = INFINITY;
    double high = -low;
    for (const Numbers& row : others)
      std::tie(low, high) = std::pair(std::fmin(low, row[j]), std::fmax(high, row[j]));
    if (!(std::max(first[j] - high, low - first[j]) > high - low) || high < low) return false;
  }
  return true;
}

/// Whether the first cell is empty above a column of names or of row numbers.
bool has_empty_corner(std::span<const Record> rows, const Roles& roles) {
  Numbers column;
  for (const Record& row : rows.subspan(1)) {
    if (row.cells.empty() || row.cells[0].empty()) return false;
    column.push_back(value_of(row.cells[0]));
  }
  return rows[0].cells[0].empty() &&
         (roles[0] == Role::text || (ascends(column) && std::ranges::all_of(column, is_whole)));
}

/// Whether the first row's text in some column is of another make than all the text below it, as
/// "gene" is above G1 and G2, or "country" above Chad and Peru.
bool has_odd_text(std::span<const Record> rows, const Roles& roles) {
  for (std::size_t j = 0; j < roles.size(); ++j) {
    const auto make = [j](const Record& row) {
      const std::string_view cell = j < row.cells.size() ? row.cells[j] : "";
      return std::pair(cell.find_first_of("0123456789") != std::string_view::npos,
                       !cell.empty() && cell[0] >= 'a' && cell[0] <= 'z');
    };
    if (roles[j] == Role::text && std::ranges::count(rows, make(rows[0]), make) == 1) return true;
  }
  return false;
}

}  // namespace

FirstRow judge_first_row(std::span<const Record> rows, const Roles& roles) {
  const Record& top = rows[0];
  if (top.cells.size() != roles.size()) return FirstRow::data;
  std::vector<std::size_t> columns;
  bool counts_from_zero = true;
  bool only_digits = true;
  for (std::size_t j = 0; j < roles.size(); ++j) {
    if (top.kinds[j] != CellKind::number) continue;
    counts_from_zero = counts_from_zero && top.cells[j] == std::to_string(columns.size());
    only_digits =
        only_digits && top.cells[j].find_first_not_of("0123456789") == std::string_view::npos;
    columns.push_back(j);
  }
  if (columns.empty()) return FirstRow::data;
  std::vector<Numbers> table;
  for (const Record& row : rows) {
    if (row.cells.size() != roles.size()) continue;
    Numbers& numbers = table.emplace_back();
    for (const std::size_t j : columns) numbers.push_back(value_of(row.cells[j]));
  }
  const Numbers& first = table[0];
  const std::span<const Numbers> others = std::span(table).subspan(1);
  const auto is_alone_in = [&](auto trait) {
    return trait(first) && std::ranges::none_of(others, trait);
  };

  const bool corner = has_empty_corner(rows, roles);
  const bool words = count_features(top, roles, CellKind::word) > 0;
  if (counts_from_zero) {
    if (top.cells[0].empty() && (corner || columns.size() > 1)) return FirstRow::header;
    if (columns.size() >= std::min<std::size_t>(roles.size(), 3)) return FirstRow::column_numbers;
  }
  const bool comparable = others.size() >= rows_to_compare;
  const bool several = first.size() > 1;
  const bool ordered = is_ordered(first);
  const bool years = is_alone_in(are_years);
  const bool sequence = (comparable || first.size() >= long_sequence) && is_alone_in(is_sequence);
  const bool far = !others.empty() && is_far(first, others);
  const bool integers = comparable && only_digits && is_alone_in([](const Numbers& row) {
                          return std::ranges::all_of(row, is_whole);
                        });
  if (ordered && several && (years || sequence) && (corner || words || (far && comparable)))
    return FirstRow::header;

  const bool odd_text = comparable && has_odd_text(rows, roles);
  const bool rare_order = comparable && ascends(first) && first.size() > 2 &&
                          4 * std::ranges::count_if(others, ascends) < std::ssize(others);
  // One such sign alone is often chance, unless the numbers are in order too.
  const bool two_signs =
      std::ranges::count(std::array{years, far, integers, odd_text, rare_order}, true) > 1;
  const bool one_sign = years || (far && comparable) || (integers && ascends(first));
  const bool doubtful = corner || words || (sequence && !others.empty()) || two_signs ||
                        (several && ordered && one_sign);
  return doubtful ? FirstRow::ambiguous : FirstRow::data;
}

}  // namespace rowflock::io
