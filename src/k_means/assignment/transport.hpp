#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "rowflock/points.hpp"

namespace rowflock::k_means {

struct SizeBounds {
  Index least;
  Index most;

  /// How many rows a cluster of this size lacks, or has too many.
  Index violation(Index size) const { return std::max({least - size, size - most, Index{0}}); }
};

/// For each of some rows, the clusters that it may be in, and what it costs in each.
struct Choices {
  Matrix<Label> clusters;
  Matrix<double> costs;
};

/// Moves some rows between clusters, at the least cost, until all sizes are within the bounds or
/// no move of these rows helps: a minimum-cost flow, by successive shortest paths.
///
/// `labels[i]` is where row i is. That must be the cheapest of its choices once `prices` are added,
/// and stays so as they change. `sizes` counts all rows, not just these.
///
/// `other_moves(a, b)`, unless it is empty, is the least that any other row of cluster a would pay
/// to go to b. Flow stops where such a move would be next, so the prices stay right for the other
/// rows too.
void transport(const Choices& choices, const Matrix<double>& other_moves, std::span<Label> labels,
               std::span<Index> sizes, std::span<double> prices, SizeBounds bounds);

}  // namespace rowflock::k_means
