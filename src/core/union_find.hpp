#pragma once

#include "core/partition.hpp"

namespace rowflock {

/// Disjoint sets of 0 … count − 1, each named by its lowest member.
class UnionFind {
 public:
  explicit UnionFind(Index count) : parent_(iota(count)) {}

  Local find(Local item) {
    while (parent_[item] != item) item = parent_[item] = parent_[parent_[item]];
    return item;
  }

  /// Returns the name of the united set.
  Local unite(Local a, Local b) {
    a = find(a);
    b = find(b);
    return parent_[std::max(a, b)] = std::min(a, b);
  }

 private:
  Buffer<Local> parent_;
};

}  // namespace rowflock
