#pragma once

#include "eigen/level.hpp"

namespace rowflock::eigen {

/// The residual that an eigenvalue may have.
struct Tolerance {
  /// The floor, as a part of the operator's norm.
  static constexpr double rounding = 1e-13;

  double relative;
  double floor;

  double operator()(double eigenvalue) const { return std::max(relative * eigenvalue, floor); }
};

/// Eigenvalues in ascending order, with this rank's rows of their unit vectors as columns.
struct Eigenpairs {
  std::vector<double> values;
  Matrix<double> vectors;
};

/// The smallest eigenpairs of A = S·B·S, where S is diagonal.
struct Problem {
  const Level& b;
  /// The diagonal of S, for own vertices and ghosts.
  Buffer<double> scales;
  /// Each own vertex's piece. On each, S⁻¹·1 is a known eigenvector of eigenvalue 0.
  std::span<const Label> pieces;
  Label n_pieces;
  /// Pairs wanted, the known ones included.
  Index count;
  Tolerance tolerance;

  const LocalGraph& graph() const { return b.graph(); }

  /// The known pairs. Collective.
  Eigenpairs null_space() const;

  /// ‖Av − λv‖ for each pair. Collective.
  std::vector<double> residuals(const Eigenpairs& pairs) const;

  /// Σ S⁻² over each piece. Collective.
  std::vector<double> piece_masses() const;
};

}  // namespace rowflock::eigen
