#pragma once

#include <compare>
#include <limits>

#include "kernels/kernels.hpp"

namespace rowflock::kernels {

/// Ordered by exact squared distance, then by row, so that ties fall the same way everywhere.
struct Neighbor {
  double square = std::numeric_limits<double>::infinity();
  Index row = std::numeric_limits<Index>::max();

  bool operator<(const Neighbor& other) const {
    return square < other.square || (square == other.square && row < other.row);
  }
};

/// Puts `candidate` into a list kept nearest first, if it beats the last entry.
inline bool offer(std::span<Neighbor> nearest, Neighbor candidate) {
  if (!(candidate < nearest.back())) return false;
  std::size_t place = nearest.size() - 1;
  for (; place > 0 && candidate < nearest[place - 1]; --place) nearest[place] = nearest[place - 1];
  nearest[place] = candidate;
  return true;
}

/// The exact nearest neighbours of some queries among all the points shown to scan().
class NeighborSearch {
 public:
  /// Query i is row `first_query + i`, and is not its own neighbour.
  NeighborSearch(PointsView queries, Index first_query, Grid grid, Index n_neighbors);

  /// `points` are the rows from `first_point` on.
  void scan(PointsView points, Index first_point);

  const Matrix<Neighbor>& nearest() const { return nearest_; }

 private:
  void scan_panel(PointsView points, Index first_point, const GridRows& on_grid,
                  std::span<const Local> members);

  PointsView queries_;
  Index first_query_;
  Grid grid_;
  GridRows queries_on_grid_;
  Matrix<Neighbor> nearest_;
  Index scanned_ = 0;
};

}  // namespace rowflock::kernels
