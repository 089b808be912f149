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

/// Each component's vertices in breadth-first order from a far end, the heaviest component first.
std::vector<std::vector<Local>> components_of(const SmallGraph& graph) {
  std::vector<int> visits(graph.size(), 0);
  const auto search_from = [&](Local source) {
    std::vector<Local> reached{source};
    const int visit = ++visits[source];
    graph.search(reached,
                 [&](Local u, Local /*from*/) { return std::exchange(visits[u], visit) != visit; });
    return reached;
  };
  std::vector<std::vector<Local>> components;
  for (Local v = 0; v < graph.size(); ++v) {
    if (visits[v] == 0) components.push_back(search_from(search_from(v).back()));
  }
  std::ranges::stable_sort(components, std::greater(),
                           [&](const auto& members) { return graph.weight_of(members); });
  return components;
}

/// Gauss-Seidel sweeps leave little of a vector but the Laplacian's lowest eigenvectors.
void smooth(const SmallGraph& graph, Buffer<double>& x) {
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
}

/// A component goes whole to the side with more room. If it does not fit, that side takes its share
/// from the highest keys down.
Sides split_along(const SmallGraph& graph, std::vector<std::vector<Local>> components,
                  const Buffer<double>& keys, Limits rooms) {
  Sides sides(graph.size());
  const double slack = (rooms[0] + rooms[1] - graph.total_weight()) / 2;
  for (std::vector<Local>& members : components) {
    const Label side = rooms[0] >= rooms[1] ? 0 : 1;
    const bool fits = graph.weight_of(members) <= rooms[side];
    std::ranges::sort(members, std::greater(), [&](Local v) { return keys[v]; });
    for (const Local v : members) {
      sides[v] = fits || graph.vertex_weights[v] <= 2 * (rooms[side] - slack) ? side : 1 - side;
      rooms[sides[v]] -= graph.vertex_weights[v];
    }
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
  const std::vector<std::vector<Local>> components = components_of(graph);
  Buffer<double> keys(graph.size());
  std::optional<std::pair<Quality, Sides>> best;
  for (Index trial = 0; trial < directions; ++trial) {
    // On a long graph, a random start would take many sweeps to become the Fiedler vector.
    for (const std::vector<Local>& members : components) {
      for (Index i = 0; i < std::ssize(members); ++i)
        keys[members[i]] =
            trial == 0 ? static_cast<double>(i) : random.stream(trial).uniform(members[i]);
    }
    smooth(graph, keys);
    Sides sides = split_along(graph, components, keys, limits);
    const Quality quality = move_vertices(graph, sides, limits);
    if (!best || quality < best->first) best = {quality, std::move(sides)};
  }
  return std::move(best->second);
}

}  // namespace rowflock::cut
