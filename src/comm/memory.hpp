#pragma once

#include <optional>
#include <string_view>

#include "comm/comm.hpp"
#include "rowflock/io.hpp"

namespace rowflock {

using MemoryCost = Footprint::Cost;

/// The memory that the ranks may still take: their nodes', within any control group and ulimit. All
/// ranks come to the same figures.
class MemoryBudget {
 public:
  /// With `limit`, no process is to hold more than that in all. Collective.
  explicit MemoryBudget(const Comm& comm, std::optional<Index> limit = {});

  int ranks() const { return ranks_; }

  /// What is left for each rank beside this, which may be less than nothing.
  double spare(MemoryCost cost) const;

  /// Throws InputError, with what it would take, unless this fits.
  void check(std::string_view what, MemoryCost cost) const;

 private:
  int ranks_;
  bool has_limit_;
  /// Each is that of the rank or node that has least, or holds most.
  double resident_ = 0;
  double free_in_process_ = 0;
  double free_on_node_ = 0;
  double free_in_share_ = 0;
};

}  // namespace rowflock
