#pragma once

#include "io/readers.hpp"
#include "io/text/header.hpp"
#include "io/text/number_style.hpp"

namespace rowflock::io {

/// How a delimited text file is laid out, judged from its first records.
struct TableLayout {
  char delimiter = ',';
  /// One for each cell of a row; none if the file has no rows.
  Roles roles;
  Heading heading;
  ColumnChoice choice;
  NumberStyle style;
  /// The mean of the first rows.
  double row_bytes = 0;
  /// What the usual row's ID takes in memory.
  double id_bytes = 0;

  Index count(Role role) const { return std::ranges::count(roles, role); }
};

/// Collective. Throws InputError if there is no table, or it could be read in two ways.
TableLayout find_layout(const Source& source, const TextFile& file);

}  // namespace rowflock::io
