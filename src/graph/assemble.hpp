#pragma once

#include "comm/comm.hpp"
#include "rowflock/graph.hpp"

// Building W. Everything here is collective.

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

/// All ranks' rows, on each. Collective; for bounded graphs only.
Graph replicated(const Comm& comm, const Graph& graph);

}  // namespace rowflock
