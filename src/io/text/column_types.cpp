#include "io/text/column_types.hpp"

namespace rowflock::io {

Roles column_types(const Records& records, std::size_t width) {
  std::vector<Index> numbers(width, 0);
  std::vector<Index> words(width, 0);
  for (const Record& record : records) {
    if (record.cells.size() != width || record.count(CellKind::number) == 0) continue;
    for (std::size_t j = 0; j < width; ++j) {
      numbers[j] += record.kinds[j] == CellKind::number ? 1 : 0;
      words[j] += record.kinds[j] == CellKind::word ? 1 : 0;
    }
  }
  constexpr Index most_words_per_number = 3;
  Roles roles(width, Role::empty);
  for (std::size_t j = 0; j < width; ++j) {
    if (numbers[j] + words[j] > 0)
      roles[j] = words[j] <= most_words_per_number * numbers[j] ? Role::number : Role::text;
  }
  return roles;
}

Index count_features(const Record& record, const Roles& roles, CellKind kind) {
  Index count = 0;
  for (std::size_t j = 0; j < std::min(record.kinds.size(), roles.size()); ++j)
    count += roles[j] == Role::number && record.kinds[j] == kind ? 1 : 0;
  return count;
}

Marked classify_marked(const Record& record, const Roles& roles, char delimiter) {
  const bool starts_with_feature = roles[0] == Role::number;
  const bool has_numbers = count_features(record, roles, CellKind::number) > 0;
  const bool fits = record.cells.size() == roles.size() &&
                    count_features(record, roles, CellKind::word) == (starts_with_feature ? 1 : 0);
  if (starts_with_feature)
    return fits && has_numbers && !has_lone_mark(record.text) ? Marked::disabled_row
                                                              : Marked::comment;
  if (!has_lone_mark(record.text)) return fits || has_numbers ? Marked::row : Marked::comment;
  return fits && has_numbers && delimiter != blanks ? Marked::ambiguous : Marked::comment;
}

}  // namespace rowflock::io
