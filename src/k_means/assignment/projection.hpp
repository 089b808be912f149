#pragma once

#include "k_means/rows/dataset.hpp"
#include "kernels/grid.hpp"

namespace rowflock::k_means {

/// Maps a point to its coordinates along a few orthonormal axes, and its distance from their span.
/// That lengthens no distance, so images that lie far apart prove that their points do. Where the
/// columns are correlated, as pixels are, short images rule out nearly all centres.
class Projection {
 public:
  /// The axes are rows, one fewer than a multiple of `table_block`, through the origin of the
  /// points' 16-bit grid.
  Projection(const Matrix<double>& axes, const kernels::Grid& of_points);

  /// Onto the centres' principal axes, if a sample shows that this speeds up the search for the
  /// `count` nearest of them on a grid of so many words. The rows must be dense. Collective.
  static std::optional<Projection> if_faster(const Dataset& data, const Centers& centers,
                                             Index count, Index screened_words);

  /// For the images.
  const kernels::Grid& grid() const { return grid_; }
  Index dim() const { return axes_.cols; }

  Matrix<double> images(PointsView points) const;
  /// The images of the centres on the grid, once for each node. Collective.
  kernels::GridRows on_grid(const Comm& comm, const Centers& centers) const;

 private:
  std::vector<double> origin_;
  /// As columns. The last is zero.
  Matrix<double> axes_;
  kernels::Grid grid_;
};

}  // namespace rowflock::k_means
