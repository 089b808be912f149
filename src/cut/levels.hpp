#pragma once

#include "core/random.hpp"
#include "cut/parts.hpp"
#include "cut/small_graph.hpp"
#include "graph/hierarchy.hpp"

namespace rowflock::cut {

struct Goal {
  Label n_parts;
  /// The most that a part may weigh.
  double limit;
};

/// The finest level with at most so many vertices and entries. Adds levels if need be. Collective.
Index small_level(Hierarchy& hierarchy, Index vertices, Index entries, Random random);

/// A hierarchy, with the vertex weights of its levels and what they mean for the parts. Rows are in
/// the hierarchy's order. Everything is collective.
class Levels {
 public:
  /// The weights are in the given order.
  Levels(Hierarchy& hierarchy, const Buffer<double>& vertex_weights, Goal goal);

  Goal goal() const { return goal_; }
  const Hierarchy::Level& operator[](Index level) const { return hierarchy_.level(level); }
  const Buffer<double>& weights(Index level) const { return weights_[level]; }

  /// Returns small_level(), and sums the weights up to there.
  Index coarsen_to(Index vertices, Index entries, Random random);

  /// A partition of a level, in which each label stands for `spans` final parts, or for one.
  Parts parts(Index level, Buffer<Label> labels, std::span<const Label> spans = {}) const;

 private:
  Hierarchy& hierarchy_;
  Goal goal_;
  std::deque<Buffer<double>> weights_;
  double total_weight_;
};

/// All ranks' rows, on each, with their `vertex_weights` or none. Collective; for bounded graphs
/// only.
SmallGraph as_small(const LocalGraph& graph, const Buffer<double>& vertex_weights = {});

}  // namespace rowflock::cut
