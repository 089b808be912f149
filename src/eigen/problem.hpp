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
  /// A preconditioned solver's Ritz vectors, and then the last changes of some. On the assembled
  /// matrix: the eigenvectors found beyond the known ones, and then those to start from.
  Matrix<double> vectors;
  /// Of the Ritz vectors, or of the eigenvectors found.
  std::vector<double> values{};
  std::vector<double> residuals{};
  /// How far each value fell when its vector was last worked on.
  std::vector<double> falls{};
  /// A preconditioned solver's steps, or the restarts of the present run on the matrix.
  Index steps = 0;
  /// On the matrix: how many random starts were drawn, and whether the given ones meet the
  /// tolerance.
  Index random_starts = 0;
  bool converged = false;
};

/// A few vectors side by side, as a sweep takes them: with a kernels::sweep_width() of columns, and
/// room for the ghosts.
using Strip = Matrix<double>;

/// The smallest eigenpairs of A = S·B·S, where S is diagonal. If v is such a vector, x = S·v solves
/// B·x = λ·M·x with the masses M = S⁻².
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
  /// No eigenvalue is above this.
  double norm_bound;
  /// Counts the products of the operator with one vector.
  Index& products;
  /// Of each own vertex, and of each piece.
  Buffer<double> masses = find_masses();
  std::vector<double> piece_masses = find_piece_masses();

  const LocalGraph& graph() const { return b.graph(); }
  Index unknown() const { return count - n_pieces; }

  // The rest is collective.

  /// The known pairs, followed by these.
  Eigenpairs with_null_space(const Eigenpairs& others = {}) const;

  /// Takes each piece's mean out of vectors x.
  void remove_null_space(Strip& x) const;

  /// out = B·x, where `columns` of them are in use.
  void multiply(Strip& x, Index columns, Strip& out) const;

  /// ‖Av − λv‖ for each pair.
  std::vector<double> residuals(const Eigenpairs& pairs) const;

  Buffer<double> find_masses() const;
  std::vector<double> find_piece_masses() const;
};

/// Makes a strip fit so many vectors. Their entries are left unset.
void shape(Strip& strip, const LocalGraph& graph, Index columns);

/// The same, with `entry(vertex, column)` in the own rows.
template <class Entry>
void fill(Strip& strip, const LocalGraph& graph, Index columns, Entry entry) {
  shape(strip, graph, columns);
  for (Index v = 0; v < graph.rows(); ++v) {
    for (Index j = 0; j < columns; ++j) strip(v, j) = entry(v, j);
    for (Index j = columns; j < strip.cols; ++j) strip(v, j) = 0;
  }
}

}  // namespace rowflock::eigen
