#pragma once

#include "comm/comm.hpp"
#include "rowflock/graph.hpp"

// Building and checking W. Everything here is collective.

namespace rowflock {

constexpr double largest_weight = 1e100;

/// What becomes of entries at the same place of a matrix.
enum class Repeats { add, largest };

/// Sends each entry to its row's rank, and returns rows with ascending columns and no zeros.
Graph compress(const Comm& comm, const Partition& layout, Buffer<Edge> entries, Repeats repeats);

/// Drops loops, and adds each other edge's reverse.
void mirror(Buffer<Edge>& edges);

Buffer<Edge> entries_of(const Graph& graph, Index first_row);

/// Throws InputError unless the weight is finite and not negative. Not collective.
void check_weight(Index from, Index to, double weight);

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
