#pragma once

#include <optional>

#include "graph/local_graph.hpp"

namespace rowflock {

struct VertexOrder {
  /// Whether most edges can be kept short. In a random or small-world graph they cannot.
  bool has_locality = true;
  /// New numbers for the own vertices that keep them so, unless the present ones do.
  std::optional<Buffer<Index>> numbers;
};

/// Grows a bounded number of cells from random vertices, and lines them up so that neighbours in
/// the graph are close in memory, and on one rank. Aggregates cannot do this job: they
/// are founded within a rank, which most edges leave until the graph is ordered. Collective.
VertexOrder find_ordering(const LocalGraph& graph);

}  // namespace rowflock
