#pragma once

#include "eigen/laplacian.hpp"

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

/// Where an eigensolver stands between two steps.
struct Iterate {
  /// LOBPCG: its block, and then the block's last change. Krylov-Schur: the eigenvectors that it
  /// has found beyond the known ones, and then the vectors that it has yet to start from.
  Matrix<double> vectors;
  /// Of the block, or of the eigenvectors found.
  std::vector<double> values{};
  std::vector<double> residuals{};
  /// LOBPCG's steps, or the restarts of Krylov-Schur's present run.
  Index steps = 0;
  /// Products of A with one vector.
  Index products = 0;
  /// Krylov-Schur: how many random starts it has drawn, and whether LOBPCG met the tolerance.
  Index random_starts = 0;
  bool converged = false;
};

/// The smallest eigenpairs of A = S·B·S, where S is diagonal.
struct Problem {
  const LaplacianRows& b;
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
