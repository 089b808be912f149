#pragma once

#include <deque>

#include "comm/repartition.hpp"
#include "graph/coarsen.hpp"
#include "graph/renumbering.hpp"

namespace rowflock {

/// The one copy of W, in an order that keeps neighbours together, and ever coarser graphs of its
/// aggregates. Each part is built when it is first asked for. The eigensolver takes its start and
/// its preconditioner from the levels, and a cut is first sought on a coarse one. Small levels move
/// to fewer ranks. Everything is collective.
class Hierarchy {
 public:
  struct Level {
    LocalGraph graph;
    /// Only ranks that are a multiple of this hold vertices of the level.
    int stride = 1;
    /// Of the next finer level, which are the vertices of this one.
    std::optional<Aggregates> aggregates{};
  };

  /// Coarsening has stalled if a level keeps this part of the vertices.
  static constexpr double stalled = 0.9;

  explicit Hierarchy(LocalGraph given);

  /// W, in the given order until reorder() is called.
  const LocalGraph& graph() const { return levels_.front().graph; }
  LocalGraph& graph() { return levels_.front().graph; }
  const Level& level(Index number) const { return levels_[number]; }
  const LocalGraph& coarsest() const { return levels_.back().graph; }
  Index depth() const { return std::ssize(levels_); }

  /// Renumbers W so that neighbours are close in memory, and on one rank, unless they already are.
  /// Returns false if no order can do that, as in a random or small-world graph.
  bool reorder();
  /// Goes back to the given order, without coarse levels.
  void restore_order();
  /// A copy of W in the given order.
  LocalGraph given_graph() const;

  /// Adds a level of these aggregates of the coarsest one. With `only_if_sparser`, it does not if
  /// that would hardly save work. Returns whether it did.
  bool add_level(Leaders leaders, bool only_if_sparser);
  void drop_coarse_levels() {
    while (depth() > 1) levels_.pop_back();
  }
  /// Adds levels for as long as they save work and the coarsest has more than `vertices`.
  void coarsen_to(Index vertices);

  /// Values or matrix rows in the given order, however they lie on the ranks, in the order of
  /// graph(); and back.
  template <class Rows>
  Rows to_ordered(Rows rows) const {
    move_rows(graph().comm(), rows, given_layout_);
    if (order_) return order_->forward(rows);
    return rows;
  }
  template <class Rows>
  Rows to_given(Rows rows) const {
    if (order_) return order_->backward(rows);
    return rows;
  }
  const Partition& given_layout() const { return given_layout_; }

 private:
  std::deque<Level> levels_;
  Partition given_layout_;
  std::optional<Renumbering> order_;
  /// Unset before reorder().
  std::optional<bool> has_locality_;
};

}  // namespace rowflock
