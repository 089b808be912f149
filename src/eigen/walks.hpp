#pragma once

#include "eigen/float_operator.hpp"

namespace rowflock::eigen {

/// Lazy random walks from all vertices at once. Everything is collective.
class Walks {
 public:
  explicit Walks(const LaplacianRows& level);

  /// For each own vertex, about how many edges its walk has spread over after 2·`steps` steps; 0 if
  /// it has none. That is small on a path, and in a group that is hard to leave. `steps` must not
  /// fall from one call to the next.
  ///
  /// It is the inverse of the return probability, which random probes estimate as they would any
  /// diagonal (Hutchinson).
  Buffer<double> reach_after(int steps);

 private:
  const LaplacianRows& level_;
  /// Of the symmetric Laplacian.
  FloatOperator probes_;
  int steps_ = 0;
};

}  // namespace rowflock::eigen
