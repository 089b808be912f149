#pragma once

#include "comm/comm.hpp"
#include "core/job.hpp"
#include "core/random.hpp"
#include "kernels/neighbor_search.hpp"

// Three ways to find the nearest neighbours of each local point. Each fills the lists of its state,
// which must lie as the points do. No result depends on the number of ranks.

namespace rowflock::neighbors {

using kernels::NamedPoints;
using kernels::Neighbor;

inline Matrix<Index> rows_of(const Matrix<Neighbor>& nearest) {
  Matrix<Index> rows(nearest.rows, nearest.cols);
  std::ranges::transform(nearest.values, rows.values.begin(), &Neighbor::row);
  return rows;
}

inline Matrix<double> squares_of(const Matrix<Neighbor>& nearest) {
  Matrix<double> squares(nearest.rows, nearest.cols);
  std::ranges::transform(nearest.values, squares.values.begin(), &Neighbor::square);
  return squares;
}

struct SearchState {
  /// Each point's nearest neighbours so far. At first it has its columns, but no rows.
  Matrix<Neighbor> nearest;
  /// The exhaustive search: how many of all points have been candidates.
  Index scanned = 0;
  /// The other two: how many passes each point has made. Empty before the first.
  Buffer<Label> passes;
  /// The cell search: the centres of the cells, and each point's as Probes::choose() gives them, or
  /// −1 while those are not known.
  Matrix<double> centers;
  Matrix<Label> cells;
};

/// For an approximate search: the share of true neighbours found, for a sample that played no part
/// in tuning it.
struct Accuracy {
  std::optional<double> recall;
};

/// A step compares about this many coordinates on each rank, which takes about a second, and sends
/// at most this many.
constexpr double step_comparisons = 2e11;
constexpr Index step_values = Index{8} << 20;

/// Comparing two points costs as much as if they had this many columns more.
constexpr Index pair_overhead = 16;

/// Exact, by comparing each point with all others, which pass every rank in pieces.
JobPointer<Accuracy> exhaustive_search(const Comm& comm, NamedPoints points, SearchState& state);

/// The same for sparse points.
JobPointer<Accuracy> exhaustive_search(const Comm& comm, SparseView points, SearchState& state);

/// Above this many columns, a tree rules out too little.
constexpr Index tree_dim_limit = 7;

/// Exact, by dealing a box of space to each rank, and searching a k-d tree there.
JobPointer<Accuracy> tree_search(const Comm& comm, NamedPoints points, SearchState& state);

/// Approximate, as an inverted file: deals the points into k-means cells, and compares each with
/// those in its nearest cells only. The state's lists may be longer than `count` until it ends.
JobPointer<Accuracy> cell_search(const Comm& comm, NamedPoints points, Index count,
                                 SearchState& state, Random random);

}  // namespace rowflock::neighbors
