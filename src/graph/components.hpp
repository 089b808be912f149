#pragma once

#include "graph/local_graph.hpp"

namespace rowflock {

/// The connected components, each named by its lowest vertex, its "root".
struct Components {
  struct Entry {
    Index root;
    Index size;
  };

  Index count = 0;
  /// For each own vertex, its component's.
  Buffer<Index> roots;
  /// For each own vertex, its component's size if it is a root, and else 0.
  Buffer<Index> root_sizes;
  /// The largest few, descending, on every rank.
  std::vector<Entry> largest;

  /// For each own vertex, its component's place in `largest`, or −1.
  Buffer<Label> places() const;
};

/// Lists up to `n_largest` of them. Collective; takes O(log n) rounds.
Components find_components(const LocalGraph& graph, Index n_largest);

/// Deals whole components into `k` bins of similar size, the k largest into different ones, and
/// returns each own vertex's bin. Collective.
Buffer<Label> pack_components(const LocalGraph& graph, const Components& components, Label k);

}  // namespace rowflock
