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
  Buffer<Local> targets{};
  Buffer<double> weights{};
  Buffer<double> vertex_weights{};

  Local size() const { return static_cast<Local>(vertex_weights.size()); }

  double total_weight() const { return std::reduce(vertex_weights.begin(), vertex_weights.end()); }

  double weight_of(std::span<const Local> vertices) const {
    return std::ranges::fold_left(vertices, 0.0,
                                  [&](double sum, Local v) { return sum + vertex_weights[v]; });
  }

  /// Makes a vertex of the entries that were added since the last one.
  void end_row(double vertex_weight) {
    offsets.push_back(std::ssize(targets));
    vertex_weights.push_back(vertex_weight);
  }

  template <class Visit>
  void for_each_edge(Local vertex, Visit visit) const {
    for (Index e = offsets[vertex]; e < offsets[vertex + 1]; ++e) visit(targets[e], weights[e]);
  }

  /// Extends `reached` breadth first, by each vertex for which `claim(vertex, from)` holds.
  template <class Claim>
  void search(std::vector<Local>& reached, Claim claim) const {
    for (std::size_t i = 0; i < reached.size(); ++i) {
      for_each_edge(reached[i], [&](Local u, double /*weight*/) {
        if (claim(u, reached[i])) reached.push_back(u);
      });
    }
  }
};

/// In a band around a cut, the first vertices stand for the rest of the two sides.
constexpr Local n_terminals = 2;

/// The most that each side may weigh.
using Limits = std::array<double, 2>;

/// Better cuts compare less: balance comes first, then the weight of the cut, then evenness.
struct Quality {
  /// The weight beyond the limits.
  double overload = 0;
  double cut = 0;
  /// Of two sides, the higher load less its limit.
  double excess = 0;

  static Quality of(double cut, std::array<double, 2> loads, Limits limits) {
    const double excess = std::max(loads[0] - limits[0], loads[1] - limits[1]);
    return {std::max(0.0, excess), cut, excess};
  }
  bool operator<(const Quality& other) const {
    return std::tie(overload, cut, excess) < std::tie(other.overload, other.cut, other.excess);
  }
};

std::array<double, 2> loads_of(const SmallGraph& graph, const Sides& sides);
Quality quality_of(const SmallGraph& graph, const Sides& sides, Limits limits);

struct Coarsening {
  SmallGraph graph;
  /// The coarse vertex of each fine one.
  Buffer<Local> parents;
};

/// Joins random pairs along heavy edges, up to `heaviest` in weight.
Coarsening match_pairs(const SmallGraph& graph, double heaviest, Random random);

}  // namespace rowflock::cut
