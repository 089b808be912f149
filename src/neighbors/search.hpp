#pragma once

#include "comm/comm.hpp"
#include "core/random.hpp"
#include "kernels/neighbor_search.hpp"

// Three ways to find the nearest neighbours of each local point. Each is collective, and its
// result does not depend on the number of ranks.

namespace rowflock::neighbors {

using kernels::NamedPoints;
using kernels::Neighbor;

/// Exact, by comparing each point with all others. Each rank's points pass every other rank in
/// pieces of bounded size.
Matrix<Neighbor> ring_search(const Comm& comm, NamedPoints points, Index count);

/// Above this many columns, a tree rules out too little.
constexpr Index tree_dim_limit = 7;

/// Exact, by dealing a box of space to each rank, and searching a k-d tree there.
Matrix<Neighbor> tree_search(const Comm& comm, NamedPoints points, Index count);

struct Approximation {
  Matrix<Neighbor> nearest;
  /// The share of true neighbours found, for a sample that played no part in tuning the search.
  double recall;
};

/// Approximate: deals the points into k-means cells, and compares each with those in its nearest
/// cells only. It takes as many cells as a sample needs for a recall of 0.987.
Approximation cell_search(const Comm& comm, NamedPoints points, Index count, Random random);

}  // namespace rowflock::neighbors
