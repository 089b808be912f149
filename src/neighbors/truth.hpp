#pragma once

#include "neighbors/search.hpp"

namespace rowflock::neighbors {

/// A sample of the points with its true neighbours, on every rank. Everything is collective.
struct Truth {
  Points points;
  /// Ascending.
  Buffer<Index> rows;
  Matrix<Neighbor> nearest;

  /// Finds `count` neighbours for each of so many `queries`.
  Truth(const Comm& comm, NamedPoints all, const kernels::Grid& grid, Index queries, Index count,
        Random random);

  /// The even-numbered queries are for tuning a search. This is, for the others, the share of the
  /// listed points that are as near as the true neighbours.
  double recall(const Comm& comm, const Matrix<Neighbor>& found) const;
};

}  // namespace rowflock::neighbors
