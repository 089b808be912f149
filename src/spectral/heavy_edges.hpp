#pragma once

#include "graph/local_graph.hpp"

namespace rowflock {

/// A product with D − W carries rounding errors in proportion to its heaviest edge, which can
/// swamp λ₂. But an edge that is far heavier than λ₂ merely holds its ends together, and still
/// does so with a lower weight. This finds a cap on the weights that lets the tolerance be met and
/// changes λ₂ by less than it. Everything is collective.
class WeightCap {
 public:
  /// The first cap leaves all weights alone that are not wildly unusual.
  WeightCap(const LocalGraph& graph, double tolerance);

  /// Unset if no weight is above the cap.
  std::optional<LocalGraph> capped() const;

  /// Takes the first eigenvector of the capped graph that is not a known one. Returns true if it
  /// has chosen a better cap, for which the graph is to be solved again.
  bool revise(const Buffer<double>& vector, double eigenvalue);

  /// Gives vertices that capped edges hold together one value, as the true weights would.
  void level_out(Matrix<double>& vectors) const;

  /// The cap, and the least that is known to be harmless. A checkpoint keeps them.
  double value = 0;
  double least = 0;

 private:
  /// The part of vᵀLv that lies in edges above `weight`.
  double share_above(double weight, const Buffer<double>& vector) const;

  const LocalGraph& graph_;
  double tolerance_;
  double heaviest_ = 0;
};

}  // namespace rowflock
