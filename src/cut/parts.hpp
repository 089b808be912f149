#pragma once

#include "cut/small_graph.hpp"
#include "graph/local_graph.hpp"

namespace rowflock::cut {

/// One level's vertices, dealt into parts.
struct Parts {
  const LocalGraph& graph;
  /// Of the own vertices.
  const Buffer<double>& weights;
  /// Of own vertices and ghosts.
  Buffer<Label> labels;
  /// The most that each part may weigh, on every rank. It is 0 for a part that is yet to be split
  /// off.
  std::vector<double> limits;
  /// A part would shrink away to save its boundary, so it keeps this share of its limit.
  double least_share;

  const Comm& comm() const { return graph.comm(); }
  Label count() const { return static_cast<Label>(limits.size()); }

  /// What each part weighs. Collective.
  std::vector<double> loads() const;
  /// How far each is below its limit. Collective.
  std::vector<double> rooms() const;
  /// Collective.
  Quality quality() const;

  bool is_on_boundary(Index v) const {
    Label differences = 0;
    graph.for_each_edge(v,
                        [&](Local u, double /*weight*/) { differences |= labels[u] ^ labels[v]; });
    return differences != 0;
  }
  /// The own vertices that are.
  Buffer<Local> boundary() const;
  /// The edges of such vertices on all ranks. Collective.
  Index count_entries(std::span<const Local> vertices) const;
};

/// The weight by which the parts exceed their limits.
inline double overload_of(std::span<const double> rooms) {
  return std::ranges::fold_left(rooms, 0.0,
                                [](double sum, double room) { return sum + std::max(0.0, -room); });
}

}  // namespace rowflock::cut
