#pragma once

#include "embedding/job.hpp"

// Bisecting a graph of several components. Everything is collective.

namespace rowflock::bisection {

/// From the null vectors of two sides, the one combination that is orthogonal to the null vector
/// of the whole graph.
Matrix<double> contrast(const LocalGraph& graph, const Matrix<double>& sides, Laplacian laplacian);

/// The one component that must be cut to halve the graph: the heaviest on the heavier of two sides.
class CutComponent {
 public:
  CutComponent(const LocalGraph& graph, const Components& components, Buffer<Label> sides,
               const Buffer<double>& weights);

  Hierarchy& hierarchy() { return hierarchy_; }

  /// From the component's vectors, those of the graph, with all other components beyond their ends.
  Matrix<double> extend(const Matrix<double>& vectors) const;

 private:
  /// The side of each own vertex, or −1 if it is in the component.
  Buffer<Label> sides_;
  Renumbering to_component_;
  Hierarchy hierarchy_;
};

}  // namespace rowflock::bisection
