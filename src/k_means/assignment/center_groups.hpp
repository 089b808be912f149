#pragma once

#include <vector>

#include "k_means/rows/rows.hpp"

namespace rowflock::k_means {

/// Halves `members` along the line through two distant ones, until each part is one group.
void order_by_place(const Centers& centers, std::span<Label> members, Index group_size);

/// Centres dealt into groups of nearby ones. A row keeps one lower bound for each group, and a
/// group is a run of slots in the panel. Grouping affects speed only.
class CenterGroups {
 public:
  /// The bounds of all groups but one take at most `spare_bytes`.
  CenterGroups(const Centers& centers, Index n_rows, int ranks, double spare_bytes);

  Index count() const { return count_; }
  Range slots(Index group) const {
    return {group * group_size_, std::min((group + 1) * group_size_, std::ssize(by_slot_))};
  }
  /// The centre in each slot.
  std::span<const Label> by_slot() const { return by_slot_; }
  Index group_of(Label center) const { return group_of_[center]; }

 private:
  Index group_size_;
  Index count_;
  Buffer<Label> by_slot_;
  std::vector<Local> group_of_;
};

}  // namespace rowflock::k_means
