#pragma once

#include "kernels/kernels.hpp"

namespace rowflock::kernels {

/// The exact nearest of some points, for one block of queries after another.
class NearestOfFew {
 public:
  /// The arguments must outlive it.
  NearestOfFew(const Matrix<double>& points, const Grid& grid, Index most_queries);

  /// Gives each query its nearest point, the lowest of equals.
  void find(PointsView queries, Label* nearest);

 private:
  /// Decides in double where the grid leaves it open.
  void settle(PointsView queries, std::span<const Match> unsure, Label* nearest) const;

  const Matrix<double>& points_;
  const Grid& grid_;
  GridRows points_on_grid_;
  Panel panel_;
  GridRows on_grid_;
  Buffer<Local> all_;
  Screening screening_;
};

}  // namespace rowflock::kernels
