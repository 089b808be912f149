#include <algorithm>
#include <numeric>
#include <optional>

#include "cut/improve.hpp"

namespace rowflock::cut {
namespace {

/// Coarsening ends at so few vertices, none far above their mean weight, or once it hardly shrinks.
constexpr Local coarsest = 60;
constexpr double heaviest_over_mean = 1.5;
constexpr double stalled = 0.93;

std::optional<Coarsening> coarsen(const SmallGraph& graph, const Sides& sides, Random random) {
  if (graph.size() <= coarsest) return std::nullopt;
  const double movable = std::accumulate(graph.vertex_weights.begin() + graph.n_fixed,
                                         graph.vertex_weights.end(), 0.0);
  Coarsening coarse = match_pairs(graph, sides, heaviest_over_mean * movable / coarsest, random);
  if (coarse.graph.size() > stalled * graph.size()) return std::nullopt;
  return coarse;
}

Sides project(const Coarsening& coarse, const Sides& sides) {
  Sides fine(coarse.parents.size());
  std::ranges::transform(coarse.parents, fine.begin(), [&](Local parent) { return sides[parent]; });
  return fine;
}

}  // namespace

Quality cycle(const SmallGraph& graph, Sides& sides, double limit, Random random) {
  if (const auto coarse = coarsen(graph, sides, random)) {
    Sides above(coarse->graph.size());
    for (Local v = 0; v < graph.size(); ++v) above[coarse->parents[v]] = sides[v];
    cycle(coarse->graph, above, limit, random.stream(0));
    sides = project(*coarse, above);
  }
  return move_vertices(graph, sides, limit);
}

Sides split_along(const SmallGraph& graph, const Buffer<double>& key, double limit, Random random) {
  Sides sides(graph.size(), 1);
  if (const auto coarse = coarsen(graph, {}, random)) {
    Buffer<double> above(coarse->graph.size());
    for (Local v = 0; v < graph.size(); ++v) above[coarse->parents[v]] = key[v];
    sides = project(*coarse, split_along(coarse->graph, above, limit, random.stream(0)));
  } else {
    Buffer<Local> order = iota(graph.size());
    std::ranges::sort(order, std::greater(), [&](Local v) { return key[v]; });
    double room = loads_of(graph, sides)[1] / 2;
    for (const Local v : order) {
      if (graph.vertex_weights[v] > 2 * room) continue;
      sides[v] = 0;
      room -= graph.vertex_weights[v];
    }
  }
  move_vertices(graph, sides, limit);
  return sides;
}

}  // namespace rowflock::cut
