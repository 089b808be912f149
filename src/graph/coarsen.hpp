#pragma once

#include "graph/local_graph.hpp"

namespace rowflock {

/// Own vertices dealt into groups 0 … count − 1. No group spans ranks.
struct Grouping {
  Buffer<Local> of;
  Index count = 0;
};

/// Groups of about `size` vertices that are joined by heavy edges.
Grouping aggregate(const LocalGraph& graph, Index size);

/// The graph of the groups, numbered in rank order; weights between two groups add. Collective.
Graph contract(const LocalGraph& graph, const Grouping& groups);

/// All ranks' rows, on each. Collective; for bounded graphs only.
Graph replicated(const Comm& comm, const Graph& graph);

}  // namespace rowflock
