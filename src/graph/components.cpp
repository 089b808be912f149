#include "graph/components.hpp"

#include <algorithm>

#include "core/index_map.hpp"
#include "core/union_find.hpp"

namespace rowflock {
namespace {

/// Pairs of vertices that are known to be connected, laid end to end.
using Links = Buffer<Index>;

/// Links that say no less, each from a vertex to the lowest that `links` connect it to.
Links condensed(const Links& links) {
  IndexMap vertices;
  Buffer<Local> ends;
  ends.reserve(links.size());
  for (const Index vertex : links) ends.push_back(vertices.number(vertex));
  const Buffer<Index>& global = vertices.keys();
  UnionFind sets(std::ssize(global));
  for (std::size_t i = 0; i < ends.size(); i += 2) sets.unite(ends[i], ends[i + 1]);
  Buffer<Index> lowest = global;
  for (Local v = 0; v < std::ssize(global); ++v) {
    lowest[sets.find(v)] = std::min(lowest[sets.find(v)], global[v]);
  }
  Links fewer;
  for (Local v = 0; v < std::ssize(global); ++v) {
    if (lowest[sets.find(v)] != global[v])
      fewer.insert(fewer.end(), {global[v], lowest[sets.find(v)]});
  }
  return fewer;
}

/// Round by round, hooks roots under lower roots that they are linked to, and flattens the trees by
/// pointer jumping.
void join_roots(const Halo& halo, Links links, Buffer<Index>& roots) {
  const Comm& comm = halo.comm();
  for (links = condensed(links); comm.any(!links.empty());) {
    const Shuffle shuffle(comm, std::ssize(links) / 2,
                          [&](Index i) { return halo.layout().owner(links[2 * i]); });
    const Links hooks = shuffle.send(links.data(), 2);
    for (std::size_t i = 0; i < hooks.size(); i += 2) {
      Index& root = roots[hooks[i] - halo.mine().begin];
      root = std::min(root, hooks[i + 1]);
    }
    for (bool flat = false; !flat;) {
      Buffer<Index> higher = look_up(halo, roots, roots);
      flat = !comm.any(higher != roots);
      roots.swap(higher);
    }
    links = condensed(look_up(halo, roots, links));
  }
}

/// Joins what this rank can see, and then what its ghosts tie that to.
Buffer<Index> find_roots(const LocalGraph& graph) {
  const Halo& halo = graph.halo;
  UnionFind sets(halo.n_local());
  for (Local v = 0; v < graph.rows(); ++v) {
    Local set = v;
    graph.for_each_edge(v, [&](Local target, double /*weight*/) { set = sets.unite(set, target); });
  }
  Buffer<Index> roots(graph.rows());
  for (Local v = 0; v < graph.rows(); ++v) roots[v] = halo.global(sets.find(v));

  // In a bad order, ghosts far outnumber the own vertices, so only so many make links at a time.
  // Most of the rest are then known to be joined.
  for (auto ghost = static_cast<Local>(graph.rows()); graph.comm().any(ghost < halo.n_local());) {
    Links links;
    for (const Buffer<Index> seen_by_owner = halo.extended(roots);
         ghost < halo.n_local() && std::ssize(links) < 2 * graph.rows(); ++ghost) {
      const Index here = roots[sets.find(ghost)];
      const Index there = seen_by_owner[ghost];
      if (here != there && (links.empty() || links.back() != here || links.end()[-2] != there))
        links.insert(links.end(), {there, here});
    }
    join_roots(halo, std::move(links), roots);
  }
  return roots;
}

}  // namespace

Buffer<Label> Components::places() const {
  IndexMap known;
  for (const Entry& entry : largest) known.number(entry.root);
  Buffer<Label> found(roots.size());
  for (std::size_t v = 0; v < roots.size(); ++v) {
    const Local place = known.number(roots[v]);
    found[v] = place < std::ssize(largest) ? place : -1;
  }
  return found;
}

Components find_components(const LocalGraph& graph, Index n_largest) {
  Components components;
  components.roots = find_roots(graph);
  components.root_sizes =
      reduce_at_roots(graph.halo, components.roots, Buffer<Index>(graph.rows(), 1), std::plus());
  auto& largest = components.largest;
  for (Index v = 0; v < graph.rows(); ++v) {
    if (components.root_sizes[v] > 0)
      largest.push_back({components.roots[v], components.root_sizes[v]});
  }
  components.count = graph.comm().sum(std::ssize(largest));
  largest = graph.comm().highest(std::move(largest), n_largest, &Components::Entry::size);
  return components;
}

Components find_components_above_rounding(LocalGraph& graph, Index n_largest, double rounding) {
  Components components = find_components(graph, n_largest);
  const Comm& comm = graph.comm();
  const Buffer<double> degrees = graph.halo.extended(graph.degrees());
  const auto counts = [&](Index v, Local u, double weight) {
    return weight > rounding * std::min(degrees[v], degrees[u]);
  };
  const double largest = degrees.empty() ? 0 : std::ranges::max(degrees);
  if (!comm.any(
          std::ranges::any_of(graph.weights, [&](double w) { return w <= rounding * largest; })))
    return components;
  Components finer = find_components(graph.with_edges(counts), n_largest);
  if (finer.count == components.count) return components;
  const Buffer<Index> roots = graph.halo.extended(finer.roots);
  graph =
      graph.with_edges([&](Index v, Local u, double /*weight*/) { return roots[v] == roots[u]; });
  return finer;
}

Buffer<Label> pack_components(const LocalGraph& graph, const Components& components, Label k) {
  // Each of the largest goes into the bin that is emptiest so far.
  std::vector<Index> loads(k, 0);
  std::vector<Label> bin_of_largest;
  for (const auto& entry : components.largest) {
    const auto emptiest = std::ranges::min_element(loads);
    *emptiest += entry.size;
    bin_of_largest.push_back(static_cast<Label>(emptiest - loads.begin()));
  }
  // The others are laid end to end, and top up one bin after another to an even share.
  std::vector<Index> filled_at(k);
  for (Label bin = 0; bin < k; ++bin) {
    const Index room = std::max<Index>(0, ceil_div(graph.total_rows(), k) - loads[bin]);
    filled_at[bin] = room + (bin > 0 ? filled_at[bin - 1] : 0);
  }
  const Buffer<Label> places = components.places();
  Index others = 0;
  for (Index v = 0; v < graph.rows(); ++v) others += places[v] < 0 ? components.root_sizes[v] : 0;
  Index position = graph.comm().sum_before(others);

  Buffer<Label> bins(graph.rows());
  for (Index v = 0; v < graph.rows(); ++v) {
    if (places[v] >= 0) {
      bins[v] = bin_of_largest[places[v]];
    } else {
      bins[v] =
          static_cast<Label>(std::ranges::upper_bound(filled_at, position) - filled_at.begin());
      position += components.root_sizes[v];
    }
  }
  return look_up(graph.halo, bins, components.roots);
}

}  // namespace rowflock
