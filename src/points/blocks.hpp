#pragma once

#include <functional>
#include <optional>

#include "core/rows.hpp"

// Reading any rows a few at a time, as float32, float64 or sparse. Nothing here is collective.

namespace rowflock {

/// Several kernels see so many rows while they are in cache, so X is read from memory once.
constexpr Index cached_rows(Index dim) {
  return round_up(ceil_div(Index{1} << 15, dim + 8), 16);
}

/// Where rows are put that cannot be used where they lie.
struct RowBuffer {
  Points dense;
  SparsePoints sparse;
  Buffer<std::byte> stored;
};

/// Sparse rows are float64.
Element element_of(DataView points);

/// Dense rows, if they are in memory and need no widening.
std::optional<PointsView> in_place(DataView points);

/// The result is no source, and is valid until the buffer's next use.
DataView read_rows(DataView points, Range rows, RowBuffer& buffer);
DataView read_rows(DataView points, std::span<const Local> list, RowBuffer& buffer);
/// So many rows of zeros, in the same form.
DataView zero_rows(DataView like, Index count, RowBuffer& buffer);

/// Of sparse rows.
Index entries_in(DataView points, Range rows);

/// Cuts the rows into blocks to read at once. Sparse ones in memory are one block.
void for_each_range(DataView points, const std::function<void(Range)>& visit);
/// The same for the places in a list of sparse rows.
void for_each_range(DataView points, std::span<const Local> list,
                    const std::function<void(Range)>& visit);

/// Shows `visit(block, its range)` all rows in order.
void for_each_block(DataView points, const std::function<void(DataView, Range)>& visit);

/// Of a block.
inline PointsView dense(DataView block) {
  return std::get<PointsView>(block.view);
}
inline SparseView sparse(DataView block) {
  return std::get<SparseView>(block.view);
}
/// Its stored values, one to a row.
PointsView values_of(DataView block);

/// Calls `visit(values, column_of)` with the values that a block stores for one row, and a function
/// that gives the column of each place among them.
template <class Visit>
void with_values(DataView block, Index row, Visit visit) {
  if (const auto* rows = std::get_if<SparseView>(&block.view)) {
    const Index first = rows->offsets[row];
    return visit(rows->values.subspan(first, rows->offsets[row + 1] - first),
                 [&](Index place) -> Index { return rows->columns[first + place]; });
  }
  const auto& rows = std::get<PointsView>(block.view);
  std::visit(
      [&](const auto* x) { visit(std::span(x + row * rows.dim, rows.dim), std::identity()); },
      rows.data);
}

/// Calls `visit(column, value)` for each of those. No column comes twice.
template <class Visit>
void for_each_value(DataView block, Index row, Visit visit) {
  with_values(block, row, [&](auto values, auto column_of) {
    const Index count = std::ssize(values);
#pragma omp simd
    for (Index place = 0; place < count; ++place) visit(column_of(place), values[place]);
  });
}

}  // namespace rowflock
