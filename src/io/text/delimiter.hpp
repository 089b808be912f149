#pragma once

#include "io/text/table_sample.hpp"
#include "rowflock/io.hpp"

namespace rowflock::io {

/// What tells a row from the lines around it.
enum class RowsHold { numbers, any_text };

struct Delimited {
  char delimiter = ',';
  /// The usual number of cells in a row; 0 if there is no row.
  std::size_t width = 0;
  /// Set if tabs and blanks would both do, and differ: the record that shows it.
  std::optional<Index> ambiguous_line{};
};

/// The user's delimiter, or the first of tab, semicolon, bar, comma and blanks that cuts most rows
/// alike. A later one wins only if the header fits it alone, or if it parts numbers that the
/// earlier one leaves in one cell.
Delimited find_delimiter(const TableSample& sample, RowsHold rows, const ReadOptions& options);

}  // namespace rowflock::io
