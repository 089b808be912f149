#pragma once

#include "comm/halo.hpp"
#include "rowflock/graph.hpp"

namespace rowflock {

/// This rank's rows of a symmetric W without loops, with columns in the halo's local numbers.
struct LocalGraph {
  Buffer<Index> offsets;
  Buffer<Local> targets;
  Buffer<double> weights;
  Halo halo;

  /// Collective.
  LocalGraph(const Comm& comm, Graph rows)
      : offsets(std::move(rows.offsets)),
        weights(std::move(rows.weights)),
        halo(comm, comm.partition(std::ssize(offsets) - 1), rows.neighbors, targets) {}

  /// Collective. Throws InputError unless `graph` is symmetric to rounding and non-negative.
  static LocalGraph checked(const Comm& comm, Graph graph);

  /// The rows with global column numbers again.
  Graph global() &&;

  const Comm& comm() const { return halo.comm(); }
  Index rows() const { return halo.n_own(); }
  Index total_rows() const { return halo.layout().total(); }
  /// Each edge counts twice. Collective.
  Index total_entries() const { return comm().sum(std::ssize(targets)); }

  /// Calls `visit(target, weight)` for each edge of an own vertex.
  template <class Visit>
  void for_each_edge(Index vertex, Visit visit) const {
    for (Index e = offsets[vertex]; e < offsets[vertex + 1]; ++e) visit(targets[e], weights[e]);
  }

  /// The same for its edges to other ranks, from the last one back. Rows ascend, so those come
  /// last.
  template <class Visit>
  void for_each_ghost_edge(Index vertex, Visit visit) const {
    for (Index e = offsets[vertex + 1]; e-- > offsets[vertex] && targets[e] >= rows();)
      visit(targets[e], weights[e]);
  }

  Index count_edges(Index vertex) const { return offsets[vertex + 1] - offsets[vertex]; }

  /// The same vertices, with the edges for which `keep(vertex, target, weight)` holds. It must
  /// hold for both directions or neither. Collective.
  template <class Keep>
  LocalGraph with_edges(Keep keep) const {
    Graph kept;
    for (Index v = 0; v < rows(); ++v) {
      for_each_edge(v, [&](Local target, double weight) {
        if (!keep(v, target, weight)) return;
        kept.neighbors.push_back(halo.global(target));
        kept.weights.push_back(weight);
      });
      kept.offsets.push_back(std::ssize(kept.neighbors));
    }
    return {comm(), std::move(kept)};
  }

  /// For a walk through scattered vertices that has reached `list[i]`.
  void prefetch_edges(std::span<const Local> list, Index i) const {
    // A row's offset must have arrived by the time that its edges are asked for.
    constexpr Index ahead = 8;
    const Index last = std::ssize(list) - 1;
    __builtin_prefetch(&offsets[list[std::min(i + 2 * ahead, last)]]);
    const Index first = offsets[list[std::min(i + ahead, last)]];
    __builtin_prefetch(targets.data() + first);
    __builtin_prefetch(weights.data() + first);
  }

  /// Puts each row in ascending order of local number.
  void sort_rows();

  /// The row sums of W.
  Buffer<double> degrees() const;
  /// The largest weight in each row.
  Buffer<double> heaviest_edges() const;
};

}  // namespace rowflock
