#pragma once

#include "comm/comm.hpp"
#include "rowflock/graph.hpp"

// Checking a given W, and making it symmetric. It is collective unless it says otherwise.

namespace rowflock {

/// Throws InputError unless the arrays fit together. Not collective.
void check_structure(const Graph& graph);

struct SymmetryRule {
  /// Take (W + Wᵀ)/2 even if they differ by more than rounding.
  bool symmetrize = false;
  /// The number by which messages call the first vertex.
  Index base = 0;
};

/// Whether rows ascend, with no loops or zeros, and W equals Wᵀ to the bit. Throws InputError for
/// malformed rows, or a weight that is negative or not finite.
bool is_tidy(const Comm& comm, const Graph& graph, Index base = 0);

/// Makes it so, or throws InputError naming an entry that has no twin.
Graph tidied(const Comm& comm, const Graph& graph, SymmetryRule rule);

}  // namespace rowflock
