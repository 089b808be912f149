#pragma once

#include "core/index_map.hpp"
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
  Buffer<Index> roots{};
  /// For each own vertex, its component's size if it is a root, and else 0.
  Buffer<Index> root_sizes{};
  /// The largest few, descending, on every rank.
  std::vector<Entry> largest{};

  /// For each own vertex, its component's place in `largest`, or −1.
  Buffer<Label> places() const;
};

/// Enough for pack_components() to fill its bins evenly.
constexpr Label listed_components = 1024;

/// Lists up to `n_largest` of them. Collective; takes O(log n) rounds.
Components find_components(const LocalGraph& graph, Index n_largest);

/// The same, but groups are separate too if each edge between them is at most `rounding` of the
/// degrees at its ends. Takes those edges out of the graph.
Components find_components_above_rounding(LocalGraph& graph, Index n_largest, double rounding);

/// For each own root, the `values` of its component's vertices combined; for others, T{}, which
/// `combine` must leave a value unchanged by. Collective.
template <class T, class Combine>
Buffer<T> reduce_at_roots(const Halo& halo, const Buffer<Index>& roots, const Buffer<T>& values,
                          Combine combine) {
  struct Part {
    Index root;
    T value;
  };
  IndexMap seen;
  Buffer<Part> parts;
  for (std::size_t v = 0; v < roots.size(); ++v) {
    const Local part = seen.number(roots[v]);
    if (part == std::ssize(parts)) parts.push_back({roots[v], T{}});
    parts[part].value = combine(parts[part].value, values[v]);
  }
  Buffer<T> totals(roots.size(), T{});
  for (const Part& part :
       route(halo.comm(), parts, [&](const Part& p) { return halo.layout().owner(p.root); })) {
    T& total = totals[part.root - halo.mine().begin];
    total = combine(total, part.value);
  }
  return totals;
}

/// Likewise for each own vertex.
template <class T, class Combine>
Buffer<T> reduce_over(const Halo& halo, const Components& components, const Buffer<T>& values,
                      Combine combine) {
  return look_up(halo, reduce_at_roots(halo, components.roots, values, combine), components.roots);
}

/// Deals whole components into `k` bins of similar size, the k largest into different ones, and
/// returns each own vertex's bin. Collective.
Buffer<Label> pack_components(const LocalGraph& graph, const Components& components, Label k);

}  // namespace rowflock
