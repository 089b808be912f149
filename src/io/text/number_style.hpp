#pragma once

#include "io/text/column_types.hpp"

namespace rowflock::io {

/// How a table writes its numbers.
struct NumberStyle {
  char decimal = '.';
  /// The mark that needs no second look. Until a table has shown its decimal mark, a cell such as
  /// 1,234 cannot be read, and between semicolons neither can 1.234.
  char plain_decimal = '.';
  bool is_certain = true;

  /// Unset if the cell is no number. Throws LineError if it could be either of two.
  std::optional<double> read(std::string_view cell, Index column) const;
};

/// Finds the decimal mark from the numbers of the records from `body` on, unless it is `given`.
/// Throws InputError if they could be read in two ways. Not collective.
NumberStyle find_number_style(const TextFile& file, const Records& records, Position body,
                              const Roles& roles, char delimiter, std::optional<char> given);

}  // namespace rowflock::io
