#pragma once

#include "io/readers.hpp"
#include "points/blocks.hpp"

// Changing an input's points: in place if they are held, and otherwise as they are read. Nothing
// here is collective.

namespace rowflock::io {

/// Calls `visit(row, its stored values, column_of(place))` for every row.
template <class Visit>
void for_each_values(DataView points, Visit visit) {
  for_each_block(points, [&](DataView block, Range rows) {
    for (Index i = 0; i < rows.size(); ++i) {
      with_values(block, i,
                  [&](auto values, auto column_of) { visit(rows.begin + i, values, column_of); });
    }
  });
}

/// Takes out the rows that hold a NaN, or nothing else.
void drop_incomplete_rows(Input& input);
void drop_absent_rows(Input& input);

/// Of dense points.
void keep_columns(Input& input, std::span<const Index> columns);

/// Replaces each NaN by its column's entry.
void fill_gaps(Input& input, const std::vector<double>& fills);

}  // namespace rowflock::io
