#pragma once

#include "eigen/multigrid.hpp"
#include "eigen/petsc.hpp"
#include "eigen/subspace.hpp"

namespace rowflock::eigen {

/// P·(B − ρ·M) as a PETSc shell matrix, where P is the multigrid cycle and ρ a Ritz value. The null
/// space and the Ritz vectors below that one are projected out. Everything is collective.
class ShiftedOperator {
 public:
  ShiftedOperator(const Problem& problem, Multigrid& multigrid, const Subspace& ritz_vectors);
  ShiftedOperator(const ShiftedOperator&) = delete;
  ShiftedOperator& operator=(const ShiftedOperator&) = delete;

  Mat get() const { return matrix_; }

  /// Turns to a Ritz pair, and returns its vector as the matrix takes it.
  Vec aim_at(Index column, double value);
  /// The length of the first image since then, which is the preconditioned residual of that pair.
  double first_length() const { return first_length_; }

  /// One of the matrix's vectors, as a direction for the subspace.
  Strip& direction_of(Vec vector);

 private:
  void apply(Vec vector, Vec image);
  /// Subtracts from `values`, for each lower Ritz vector u: `along`·u times (`across`·u)ᵀ·values.
  template <class Across, class Along>
  void project(Buffer<double>& values, Across across, Along along) const;

  const Problem& problem_;
  const LocalGraph& graph_;
  Multigrid& multigrid_;
  const Subspace& ritz_vectors_;
  Index column_ = 0;
  double shift_ = 0;
  double first_length_ = 0;
  /// The matrix works on x over these, which make it as nearly symmetric as a scaling can.
  std::span<const double> scales_;
  Buffer<double> jacobi_scales_;
  Strip x_;
  Strip image_;
  OwnedMat matrix_;
  OwnedVec start_;
};

}  // namespace rowflock::eigen
