#pragma once

#include "core/index_map.hpp"
#include "graph/assemble.hpp"

namespace rowflock {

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
