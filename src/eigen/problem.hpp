#pragma once

#include "graph/local_graph.hpp"

namespace rowflock::eigen {

/// The symmetric operator A = S (diag(diagonal) − W) S, with S = diag(scales).
struct Operator {
  const LocalGraph& graph;
  Buffer<double> diagonal;
  /// For own vertices and ghosts.
  Buffer<double> scales;
  /// No eigenvalue is above this.
  double norm_bound = 0;

  /// ‖Av − λv‖ for each column v of `vectors`. Collective.
  std::vector<double> residuals(const Matrix<double>& vectors,
                                std::span<const double> values) const;
};

/// The residual that an eigenvalue may have.
struct Tolerance {
  double relative;
  double floor;

  double operator()(double eigenvalue) const { return std::max(relative * eigenvalue, floor); }
};

/// Eigenvalues in ascending order, with this rank's rows of their unit vectors as columns.
struct Eigenpairs {
  std::vector<double> values;
  Matrix<double> vectors;
};

}  // namespace rowflock::eigen
