#pragma once

#include <optional>

#include "graph/local_graph.hpp"

namespace rowflock {

struct Locality {
  /// Whether most edges can be kept short. In a random or small-world graph they cannot.
  bool exists = true;
  /// New numbers for the own vertices that keep them so, unless the present ones do.
  std::optional<Buffer<Index>> numbers;
};

/// Grows a bounded number of cells from random vertices, and lines them up so that neighbours in
/// the graph are close in memory, and on one rank. Collective.
Locality find_locality(const LocalGraph& graph);

}  // namespace rowflock
