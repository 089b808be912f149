#pragma once

#include <cmath>

#include "eigen/laplacian.hpp"

namespace rowflock::eigen {

/// S·B·S in float32, for three-term recurrences on a strip of vectors. Everything is collective.
class FloatOperator {
 public:
  /// `scales` is the diagonal of S, for own vertices and ghosts. `norm_bound` is about the largest
  /// eigenvalue.
  FloatOperator(const LaplacianRows& b, std::span<const double> scales, double norm_bound);

  /// The latest term, and the one before it, with kernels::strip_columns columns.
  Matrix<float>& current() { return current_; }
  Matrix<float>& previous() { return previous_; }

  /// Moves on to the next term. Without `sources`, their factors must be 0.
  void advance(kernels::Recurrence step, const float* sources = nullptr);

  /// Smaller entries change nothing, and would lead to slow subnormal numbers.
  static float rounded(double entry) {
    return std::abs(entry) < 1e-18 ? 0 : static_cast<float>(entry);
  }

 private:
  const LocalGraph& graph_;
  /// The matrix is stored in units of this.
  double unit_;
  Buffer<float> diagonal_;
  Buffer<float> weights_;
  Matrix<float> current_;
  Matrix<float> previous_;
};

}  // namespace rowflock::eigen
