#include "graph/coarsen.hpp"

#include <algorithm>

#include "core/counting_sort.hpp"

namespace rowflock {

Grouping aggregate(const LocalGraph& graph, Index size) {
  const Index rows = graph.rows();
  Buffer<double> heaviest(rows, 0.0);
  for (Index v = 0; v < rows; ++v) {
    graph.for_each_edge(
        v, [&](Local /*target*/, double weight) { heaviest[v] = std::max(heaviest[v], weight); });
  }

  constexpr double strong = 0.25;
  Grouping groups{Buffer<Local>(rows, -1)};
  std::vector<std::pair<double, Local>> free;
  for (Local v = 0; v < rows; ++v) {
    if (groups.of[v] >= 0) continue;
    free.clear();
    Index strong_edges = 0;
    graph.for_each_edge(v, [&](Local u, double weight) {
      // An edge that is light for either end may be all that joins two clusters.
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
    double best = 0.05 * heaviest[v];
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

  Buffer<Local> members(graph.rows());
  const Buffer<Index> starts = counting_sort(
      graph.rows(), groups.count, [&](Index v) { return groups.of[v]; },
      [&](Index v, Index position) { members[position] = static_cast<Local>(v); });

  Graph coarse;
  coarse.neighbors.reserve(graph.targets.size());
  coarse.weights.reserve(graph.targets.size());
  Buffer<double> ties(known.n_local(), 0.0);
  Buffer<Local> touched(known.n_local() + 1);
  for (Index group = 0; group < groups.count; ++group) {
    Index count = 0;
    for (Index i = starts[group]; i < starts[group + 1]; ++i) {
      graph.for_each_edge(members[i], [&](Local u, double weight) {
        const Local other = touched[count] = group_of[u];
        count += ties[other] == 0 ? 1 : 0;
        ties[other] += weight;
      });
    }
    for (const Local other : std::span(touched).first(count)) {
      const double weight = std::exchange(ties[other], 0.0);
      if (other == group) continue;
      coarse.neighbors.push_back(known.global(other));
      coarse.weights.push_back(weight);
    }
    coarse.offsets.push_back(std::ssize(coarse.neighbors));
  }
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
