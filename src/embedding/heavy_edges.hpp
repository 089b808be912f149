#pragma once

#include "graph/local_graph.hpp"

namespace rowflock::embedding {

/// A product with D − W carries rounding errors in proportion to its heaviest edge, which can
/// swamp λ₂. But an edge that is far heavier than λ₂ merely holds its ends together, and still
/// does so with a lower weight. This finds a cap on the weights that lets the tolerance be met and
/// changes λ₂ by less than it. Everything is collective.
class WeightCap {
 public:
  /// It works on the cap, and on the least that is known to be harmless. If the cap is 0, it
  /// chooses one that leaves all weights alone that are not wildly unusual.
  WeightCap(const LocalGraph& graph, double tolerance, double& cap, double& least);

  /// Whether any weight is above the cap.
  bool applies() const { return cap_ < heaviest_; }
  LocalGraph capped(LocalGraph copy) const;

  /// Takes the first eigenvector of the capped graph that is not a known one. Returns true if it
  /// has chosen a better cap, for which the graph is to be solved again.
  bool revise(const Buffer<double>& vector, double eigenvalue);

  /// Gives vertices that capped edges hold together one value, as the true weights would.
  Matrix<double> equalized(Matrix<double> vectors) const;

 private:
  /// The part of vᵀLv that lies in edges above `weight`.
  double share_above(double weight, const Buffer<double>& vector) const;

  const LocalGraph& graph_;
  double tolerance_;
  double& cap_;
  double& least_;
  double heaviest_;
};

}  // namespace rowflock::embedding
