#include "graph/coarsen.hpp"

#include <algorithm>

namespace rowflock {
namespace {

/// Larger aggregates make a cycle cheaper, and its corrections rougher.
constexpr Index size = 6;
/// An edge is strong if it has this part of the heaviest at both ends. One that is light for either
/// end may be all that joins two clusters.
constexpr double strong = 0.25;
/// A vertex that is left over rather stays alone than follow an edge below this part of its
/// heaviest.
constexpr double weak = 0.05;

}  // namespace

Grouping aggregate(const LocalGraph& graph) {
  const Index rows = graph.rows();
  const Buffer<double> heaviest = graph.heaviest_edges();
  Grouping groups{Buffer<Local>(rows, -1)};
  std::vector<std::pair<double, Local>> free;
  for (Local v = 0; v < rows; ++v) {
    if (groups.of[v] >= 0) continue;
    free.clear();
    Index strong_edges = 0;
    graph.for_each_edge(v, [&](Local u, double weight) {
      if (u >= rows || weight < strong * std::max(heaviest[v], heaviest[u])) return;
      ++strong_edges;
      if (groups.of[u] < 0) free.emplace_back(-weight, u);
    });
    const Index taken = std::min(size - 1, std::ssize(free));
    if (taken == 0 || taken < std::min<Index>(size / 2, (strong_edges + 1) / 2)) continue;
    std::ranges::partial_sort(free, free.begin() + taken);
    groups.of[v] = static_cast<Local>(groups.count++);
    for (Index i = 0; i < taken; ++i) groups.of[free[i].second] = groups.of[v];
  }

  // Each vertex that is left joins the group that it is most heavily tied to.
  for (Local v = 0; v < rows; ++v) {
    if (groups.of[v] >= 0) continue;
    double best = weak * heaviest[v];
    // Two ends of a heavy edge between ranks must stay free to move together.
    graph.for_each_edge(
        v, [&](Local u, double weight) { best = std::max(best, u >= rows ? weight / 2 : 0); });
    graph.for_each_edge(v, [&](Local u, double weight) {
      if (u >= rows || groups.of[u] < 0 || weight <= best) return;
      best = weight;
      groups.of[v] = groups.of[u];
    });
    if (groups.of[v] < 0) groups.of[v] = static_cast<Local>(groups.count++);
  }
  return groups;
}

Graph contract(const LocalGraph& graph, const Grouping& groups) {
  const Comm& comm = graph.comm();
  const Partition layout = comm.partition(groups.count);
  Buffer<Index> numbers(groups.of.begin(), groups.of.end());
  for (Index& number : numbers) number += layout.of(comm.rank()).begin;
  Buffer<Local> group_of;
  const Halo known(comm, layout, graph.halo.extended(numbers), group_of);

  Graph coarse;
  coarse.neighbors.reserve(graph.targets.size());
  coarse.weights.reserve(graph.targets.size());
  sum_group_edges(graph, graph.rows(), group_of, groups.count, known.n_local(), coarse.offsets,
                  [&](Local other, double weight) {
                    coarse.neighbors.push_back(known.global(other));
                    coarse.weights.push_back(weight);
                  });
  return coarse;
}

Graph replicated(const Comm& comm, const Graph& graph) {
  Buffer<Index> ends(graph.offsets.begin() + 1, graph.offsets.end());
  const Index first = comm.sum_before(graph.offsets.back());
  for (Index& end : ends) end += first;
  Graph all{comm.concatenate(ends), comm.concatenate(graph.neighbors),
            comm.concatenate(graph.weights), comm.concatenate(graph.vertex_weights)};
  all.offsets.insert(all.offsets.begin(), 0);
  return all;
}

}  // namespace rowflock
