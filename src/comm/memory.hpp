#pragma once

#include <string_view>

#include "comm/comm.hpp"

namespace rowflock {

/// The memory that the ranks may take: their nodes', within any control group and ulimit.
class MemoryBudget {
 public:
  /// Collective.
  explicit MemoryBudget(const Comm& comm);

  /// Throws InputError, with the ranks that it would take, unless `spread` bytes fit when split
  /// evenly, beside `on_each` bytes on every node. The verdict is the same on every rank.
  void check(std::string_view what, double spread, double on_each = 0) const;

 private:
  int ranks_;
  /// Of the rank that has least.
  double bytes_per_rank_;
  double bytes_per_node_;
};

}  // namespace rowflock
