#pragma once

#include "core/index_map.hpp"
#include "graph/assemble.hpp"
#include "graph/local_graph.hpp"

// Both take the labels of the own vertices, and are collective.

namespace rowflock {

/// The weight of the edges whose ends have different labels.
double cut_weight(const LocalGraph& graph, const Buffer<Label>& labels);

/// The sum over the vertices of how many other labels, below k, their neighbours have. Vertices
/// with a negative label are left out.
Index communication_volume(const LocalGraph& graph, const Buffer<Label>& labels, Label k);

/// The lowest global vertex with each of k labels, or `no_vertex`. Negative labels are left out.
/// Collective.
std::vector<Index> first_vertices(const LocalGraph& graph, std::span<const Label> labels, Label k);
constexpr Index no_vertex = std::numeric_limits<Index>::max();

/// Sums weights between pairs of k labels.
class LabelPairs {
 public:
  explicit LabelPairs(Label k) : k_(k) {}

  void add(Label from, Label to, double weight) {
    const Local pair = seen_.number(Index{from} * k_ + to);
    if (pair == std::ssize(edges_)) edges_.push_back({from, to, 0});
    edges_[pair].weight += weight;
  }

  /// This rank's even share of the rows of all ranks' sums. Collective.
  Graph summed(const Comm& comm) && {
    return compress(comm, Partition::even(k_, comm.size()), std::move(edges_), Repeats::add);
  }

 private:
  Label k_;
  IndexMap seen_;
  Buffer<Edge> edges_;
};

}  // namespace rowflock
