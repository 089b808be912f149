#include <algorithm>
#include <numeric>
#include <optional>

#include "core/rows.hpp"
#include "cut/improve.hpp"

namespace rowflock::cut {
namespace {

/// Coarsening ends at so few vertices, none far above their mean weight, or once it hardly shrinks.
constexpr Local coarsest = 60;
constexpr double heaviest_over_mean = 1.5;
constexpr double stalled = 0.93;
/// The coarsest graph is split along so many vectors, each the result of so many sweeps.
constexpr int directions = 3;
constexpr int smoothing_sweeps = 6;

std::optional<Coarsening> coarsen(const SmallGraph& graph, Random random) {
  if (graph.size() <= coarsest) return std::nullopt;
  Coarsening coarse =
      match_pairs(graph, heaviest_over_mean * graph.total_weight() / coarsest, random);
  if (coarse.graph.size() > stalled * graph.size()) return std::nullopt;
  return coarse;
}

/// A random mixture of the Laplacian's lowest eigenvectors, with the Fiedler vector foremost: what
/// Gauss-Seidel sweeps leave of a random vector.
Buffer<double> low_modes(const SmallGraph& graph, Random random) {
  Buffer<double> x(graph.size());
  for (Local v = 0; v < graph.size(); ++v) x[v] = random.uniform(v) - 0.5;
  for (int sweep = 0; sweep < smoothing_sweeps; ++sweep) {
    for (Local v = 0; v < graph.size(); ++v) {
      double sum = 0;
      double degree = 0;
      graph.for_each_edge(v, [&](Local u, double weight) {
        sum += weight * x[u];
        degree += weight;
      });
      if (degree > 0) x[v] = sum / degree;
    }
  }
  return x;
}

/// Side 0 takes its share of the weight from the highest keys down.
Sides split_along(const SmallGraph& graph, const Buffer<double>& keys, Limits limits) {
  Sides sides(graph.size(), 1);
  Buffer<Local> order = iota(graph.size());
  std::ranges::sort(order, std::greater(), [&](Local v) { return keys[v]; });
  double room = graph.total_weight() * limits[0] / (limits[0] + limits[1]);
  for (const Local v : order) {
    if (graph.vertex_weights[v] > 2 * room) continue;
    sides[v] = 0;
    room -= graph.vertex_weights[v];
  }
  return sides;
}

}  // namespace

Sides split(const SmallGraph& graph, Limits limits, Random random) {
  if (const auto coarse = coarsen(graph, random)) {
    Sides sides =
        take_rows(split(coarse->graph, limits, random.stream(0)).data(), 1, coarse->parents).values;
    move_vertices(graph, sides, limits);
    return sides;
  }
  std::optional<std::pair<Quality, Sides>> best;
  for (Index trial = 0; trial < directions; ++trial) {
    Sides sides = split_along(graph, low_modes(graph, random.stream(trial)), limits);
    const Quality quality = move_vertices(graph, sides, limits);
    if (!best || quality < best->first) best = {quality, std::move(sides)};
  }
  return std::move(best->second);
}

}  // namespace rowflock::cut
