#include "cut/small_graph.hpp"

#include "graph/coarsen.hpp"

namespace rowflock::cut {
namespace {

/// Ratings vary at random by this part, so that each trial sees another coarsening.
constexpr double rating_noise = 0.2;
/// Keeps the rating of a weightless vertex finite.
constexpr double least_mass = 1e-9;

}  // namespace

std::array<double, 2> loads_of(const SmallGraph& graph, const Sides& sides) {
  std::array<double, 2> loads{0, 0};
  for (Local v = 0; v < graph.size(); ++v) loads[sides[v]] += graph.vertex_weights[v];
  return loads;
}

Quality quality_of(const SmallGraph& graph, const Sides& sides, Limits limits) {
  double cut = 0;
  for (Local v = 0; v < graph.size(); ++v) {
    if (sides[v] == 0)
      graph.for_each_edge(v, [&](Local u, double weight) { cut += sides[u] * weight; });
  }
  return Quality::of(cut, loads_of(graph, sides), limits);
}

Coarsening match_pairs(const SmallGraph& graph, double heaviest, Random random) {
  const Local n = graph.size();
  const Buffer<double>& mass = graph.vertex_weights;
  Buffer<Local> mates(n, -1);
  // Random within short runs, which stay in cache.
  constexpr Local run = 256;
  const Buffer<Local> within = random.permutation(run);
  Local lone = -1;
  for (Index i = 0; i < round_up(n, run); ++i) {
    const auto v = static_cast<Local>(i / run * run + within[i % run]);
    if (v >= n || mates[v] >= 0) continue;
    Local mate = v;
    double best = 0;
    graph.for_each_edge(v, [&](Local u, double weight) {
      if (mates[u] >= 0 || mass[u] + mass[v] > heaviest) return;
      const double rating = weight * weight / (mass[u] + least_mass * heaviest) *
                            (1 + rating_noise * random.uniform(u));
      if (rating > best) std::tie(best, mate) = std::pair(rating, u);
    });
    // Whole components end as such vertices, and would stall the coarsening.
    if (graph.offsets[v] == graph.offsets[v + 1]) {
      if (lone >= 0 && mass[lone] + mass[v] <= heaviest) mate = lone;
      lone = mate == v ? v : -1;
    }
    mates[v] = mate;
    mates[mate] = v;
  }

  Coarsening result;
  result.parents.resize(n);
  SmallGraph& coarse = result.graph;
  for (Local v = 0; v < n; ++v) {
    if (mates[v] < v) continue;
    result.parents[v] = result.parents[mates[v]] = coarse.size();
    coarse.vertex_weights.push_back(mass[v] + (mates[v] != v ? mass[mates[v]] : 0));
  }
  coarse.targets.reserve(graph.targets.size());
  coarse.weights.reserve(graph.targets.size());
  GroupEdges edges(graph, n, result.parents, coarse.size());
  for (Local pair = 0; pair < coarse.size(); ++pair) {
    edges.for_each_edge(pair, [&](Local other, double weight) {
      coarse.targets.push_back(other);
      coarse.weights.push_back(weight);
    });
    coarse.offsets.push_back(std::ssize(coarse.targets));
  }
  return result;
}

}  // namespace rowflock::cut
