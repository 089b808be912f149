#pragma once

#include <utility>

#include "core/counting_sort.hpp"
#include "graph/local_graph.hpp"

namespace rowflock {

/// Own vertices dealt into groups 0 … count − 1. No group spans ranks.
struct Grouping {
  Buffer<Local> of;
  Index count = 0;
};

/// Groups of a few vertices that are joined by heavy edges, as in aggregation multigrid (Vaněk,
/// Mandel and Brezina).
Grouping aggregate(const LocalGraph& graph);

/// Adds up the edges between groups. The first `n_own` vertices of `graph` make up groups below
/// `n_groups`; `group_of` also covers any further ones, with numbers below `n_known`. For each
/// group in turn it calls `emit(other group, weight)`, and appends to `offsets`.
template <class AnyGraph, class Emit>
void sum_group_edges(const AnyGraph& graph, Index n_own, std::span<const Local> group_of,
                     Index n_groups, Index n_known, Buffer<Index>& offsets, Emit emit) {
  Buffer<Local> members(n_own);
  const Buffer<Index> starts = counting_sort(
      n_own, n_groups, [&](Index v) { return group_of[v]; },
      [&](Index v, Index position) { members[position] = static_cast<Local>(v); });
  Buffer<double> sums(n_known, 0.0);
  Buffer<Local> touched(n_known + 1);
  for (Index group = 0; group < n_groups; ++group) {
    Index count = 0;
    for (Index i = starts[group]; i < starts[group + 1]; ++i) {
      graph.for_each_edge(members[i], [&](Local u, double weight) {
        const Local other = touched[count] = group_of[u];
        count += sums[other] == 0 ? 1 : 0;
        sums[other] += weight;
      });
    }
    offsets.push_back(Index{offsets.back()});
    for (const Local other : std::span(touched).first(count)) {
      const double weight = std::exchange(sums[other], 0.0);
      if (other == group) continue;
      emit(other, weight);
      ++offsets.back();
    }
  }
}

/// The graph of the groups, numbered in rank order; weights between two groups add. Collective.
Graph contract(const LocalGraph& graph, const Grouping& groups);

/// All ranks' rows, on each. Collective; for bounded graphs only.
Graph replicated(const Comm& comm, const Graph& graph);

}  // namespace rowflock
