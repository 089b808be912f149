#pragma once

#include <array>
#include <tuple>

#include "core/random.hpp"
#include "rowflock/graph.hpp"

namespace rowflock::cut {

using Sides = Buffer<Label>;

/// A graph of bounded size that one rank holds whole.
struct SmallGraph {
  Buffer<Index> offsets{0};
  Buffer<Local> targets;
  Buffer<double> weights;
  Buffer<double> vertex_weights;
  /// The first `n_fixed` vertices never change sides. They stand for the rest of a larger graph.
  Local n_fixed = 0;

  Local size() const { return static_cast<Local>(vertex_weights.size()); }

  template <class Visit>
  void for_each_edge(Local vertex, Visit visit) const {
    for (Index e = offsets[vertex]; e < offsets[vertex + 1]; ++e) visit(targets[e], weights[e]);
  }
};

/// Adds a whole graph's rows after those that `to` has.
void append_rows(const Graph& rows, SmallGraph& to);

/// Better splits compare less: balance comes first, then the cut, then evenness.
struct Quality {
  /// The heavier side's weight beyond the limit.
  double overload = 0;
  double cut = 0;
  double heavier = 0;

  static Quality of(double cut, std::array<double, 2> loads, double limit) {
    const double heavier = std::max(loads[0], loads[1]);
    return {std::max(0.0, heavier - limit), cut, heavier};
  }
  bool operator<(const Quality& other) const {
    return std::tie(overload, cut, heavier) < std::tie(other.overload, other.cut, other.heavier);
  }
};

std::array<double, 2> loads_of(const SmallGraph& graph, const Sides& sides);
Quality quality_of(const SmallGraph& graph, const Sides& sides, double limit);

struct Coarsening {
  SmallGraph graph;
  /// The coarse vertex of each fine one.
  Buffer<Local> parents;
};

/// Joins random pairs along heavy edges, up to `heaviest` in weight. If `sides` is not empty, no
/// pair spans the cut.
Coarsening match_pairs(const SmallGraph& graph, const Sides& sides, double heaviest, Random random);

}  // namespace rowflock::cut
