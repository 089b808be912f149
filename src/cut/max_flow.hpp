#pragma once

#include <deque>

#include "cut/small_graph.hpp"

namespace rowflock::cut {

/// A maximum flow between two growing sets of terminals, by Boykov and Kolmogorov's method. Each
/// side keeps a tree of the vertices that it reaches, so a new terminal costs only what it changes.
/// Vertices 0 and 1 are the first terminals of sides 0 and 1.
class MaxFlow {
 public:
  explicit MaxFlow(const SmallGraph& graph);

  /// Raises the flow to its maximum and returns that, unless it passes `ceiling` before.
  double saturate(double ceiling);

  /// After that, each tree is a side of a minimum cut. A vertex may be in neither, which is −1.
  Label tree(Local v) const { return nodes_[v].tree; }
  double load(Label side) const { return loads_[side]; }
  bool is_terminal(Local v) const { return nodes_[v].parent == terminal; }

  void make_terminal(Local v, Label side);

 private:
  static constexpr Local terminal = -1;
  static constexpr Local none = -2;

  struct Arc {
    Local to;
    Local twin;
    double room;
  };

  struct Node {
    Label tree = -1;
    /// The arc towards the root.
    Local parent = none;
    /// The distance from the root, and when that was last known to hold.
    Local depth = 0;
    Local time = 0;
    bool is_active = false;
  };

  /// Of the arc itself for side 0, and of its twin for side 1, whose tree grows against the flow.
  Local outward(Local arc, Label side) const { return side == 0 ? arc : arcs_[arc].twin; }
  bool is_open(Local arc) const { return arcs_[arc].room > negligible_; }

  void activate(Local v);
  void join(Local v, Label side, Local parent);
  void leave(Local v);
  Local grow(Local v);
  void augment(Local bridge);
  Local depth_if_rooted(Local v);
  void adopt_orphans();

  const SmallGraph& graph_;
  Buffer<Local> firsts_;
  Buffer<Arc> arcs_;
  std::vector<Node> nodes_;
  std::deque<Local> active_;
  std::vector<Local> orphans_;
  std::array<double, 2> loads_{};
  Local clock_ = 0;
  double negligible_ = 0;
  double flow_ = 0;
};

}  // namespace rowflock::cut
