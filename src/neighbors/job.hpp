#pragma once

#include "neighbors/search.hpp"
#include "rowflock/graph.hpp"

namespace rowflock::neighbors {

enum class Stage : std::int32_t {
  search,
  weigh,
  done,
};

struct State {
  Stage stage = Stage::search;
  SearchState search{};
  /// Whether copies would crowd the lists, so that `search` is among the different points only.
  bool skips_copies = false;
  /// As much of the result as there is.
  NeighborGraph found;
};

/// Finds each point's nearest neighbours, and weighs the edges to them. Throws InputError if a
/// value is not finite or there is only one point.
JobPointer<NeighborGraph> connect(const Comm& comm, DataView points, const NeighborOptions& options,
                                  State& state);

}  // namespace rowflock::neighbors
