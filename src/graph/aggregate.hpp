#pragma once

#include "graph/local_graph.hpp"

namespace rowflock {

/// For each own vertex, the global number of a vertex that names its group. A group may span ranks.
using Leaders = Buffer<Index>;

/// Groups of vertices that are joined by heavy edges, as in aggregation multigrid (Vaněk, Mandel
/// and Brezina). Each starts with up to `size` vertices of one rank, and those left over join them.
/// The default suits a multigrid cycle: larger groups make it cheaper, and its corrections rougher.
/// Collective.
Leaders aggregate(const LocalGraph& graph, Index size = 5);

}  // namespace rowflock
