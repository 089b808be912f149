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

/// Moves some rows between clusters, at the least cost, until all sizes are within the bounds or
/// no move of these rows helps: a minimum-cost flow, by successive shortest paths.
///
/// Row i of `costs` holds what row i costs in each cluster, and `labels[i]` is where it is. That
/// must be a cheapest place once `prices` are added, and stays one as they change. `sizes` counts
/// all rows, not just these.
///
/// `other_moves(a, b)` is the least that any other row of cluster a would pay to go to b. Flow
/// stops where such a move would be next, so the prices stay right for the other rows too.
void transport(const Matrix<double>& costs, const Matrix<double>& other_moves,
               std::span<Label> labels, std::span<Index> sizes, std::span<double> prices,
               SizeBounds bounds);

}  // namespace rowflock::k_means
