#include "cut/max_flow.hpp"

#include <limits>

namespace rowflock::cut {
namespace {

/// Spare capacity below this part of the heaviest edge is rounding error.
constexpr double rounding = 1e-12;
constexpr Local unrooted = std::numeric_limits<Local>::max();

}  // namespace

MaxFlow::MaxFlow(const SmallGraph& graph)
    : graph_(graph),
      firsts_(graph.offsets.begin(), graph.offsets.end()),
      arcs_(graph.targets.size()),
      nodes_(graph.size()) {
  Buffer<Local> next = firsts_;
  for (Local v = 0; v < graph.size(); ++v) {
    graph.for_each_edge(v, [&](Local u, double weight) {
      if (u > v) return;
      arcs_[next[v]] = {u, next[u], weight};
      arcs_[next[u]++] = {v, next[v]++, weight};
      negligible_ = std::max(negligible_, rounding * weight);
    });
  }
  for (const Label side : {0, 1}) join(side, side, terminal);
}

double MaxFlow::saturate(double ceiling) {
  while (!active_.empty() && flow_ < ceiling) {
    const Local v = active_.front();
    if (const Local bridge = tree(v) < 0 ? none : grow(v); bridge != none) {
      augment(bridge);
      adopt_orphans();
    } else {
      nodes_[v].is_active = false;
      active_.pop_front();
    }
  }
  return flow_;
}

void MaxFlow::make_terminal(Local v, Label side) {
  if (tree(v) == side) {
    nodes_[v].parent = terminal;
    return;
  }
  if (tree(v) >= 0) leave(v);
  join(v, side, terminal);
  adopt_orphans();
}

void MaxFlow::activate(Local v) {
  if (!std::exchange(nodes_[v].is_active, true)) active_.push_back(v);
}

void MaxFlow::join(Local v, Label side, Local parent) {
  Node& node = nodes_[v];
  node.tree = side;
  node.parent = parent;
  node.depth = parent == terminal ? 0 : nodes_[arcs_[parent].to].depth + 1;
  node.time = parent == terminal ? clock_ : nodes_[arcs_[parent].to].time;
  loads_[side] += graph_.vertex_weights[v];
  activate(v);
}

/// Its children become orphans, and its other neighbours may reach it again.
void MaxFlow::leave(Local v) {
  const Label side = std::exchange(nodes_[v].tree, -1);
  nodes_[v].parent = none;
  loads_[side] -= graph_.vertex_weights[v];
  for (Local a = firsts_[v]; a < firsts_[v + 1]; ++a) {
    const auto [u, twin, room] = arcs_[a];
    if (tree(u) != side) continue;
    if (is_open(outward(twin, side))) activate(u);
    if (nodes_[u].parent != twin) continue;
    nodes_[u].parent = none;
    orphans_.push_back(u);
  }
}

/// Returns an arc from tree 0 to tree 1, if it meets one.
Local MaxFlow::grow(Local v) {
  const Label side = tree(v);
  for (Local a = firsts_[v]; a < firsts_[v + 1]; ++a) {
    const Local u = arcs_[a].to;
    if (tree(u) == side || !is_open(outward(a, side))) continue;
    if (tree(u) >= 0) return outward(a, side);
    join(u, side, arcs_[a].twin);
  }
  return none;
}

void MaxFlow::augment(Local bridge) {
  const auto for_each_arc = [&](auto visit) {
    visit(bridge, none);
    for (const Label side : {0, 1}) {
      for (Local v = arcs_[outward(bridge, 1 - side)].to; !is_terminal(v);) {
        const Local up = nodes_[v].parent;
        visit(outward(up, 1 - side), v);
        v = arcs_[up].to;
      }
    }
  };
  double amount = std::numeric_limits<double>::infinity();
  for_each_arc([&](Local arc, Local /*child*/) { amount = std::min(amount, arcs_[arc].room); });
  for_each_arc([&](Local arc, Local child) {
    arcs_[arc].room -= amount;
    arcs_[arcs_[arc].twin].room += amount;
    if (child == none || is_open(arc)) return;
    nodes_[child].parent = none;
    orphans_.push_back(child);
  });
  flow_ += amount;
}

Local MaxFlow::depth_if_rooted(Local v) {
  Local depth = 0;
  Local top = v;
  for (; nodes_[top].time != clock_ && !is_terminal(top); ++depth) {
    if (nodes_[top].parent == none) return unrooted;
    top = arcs_[nodes_[top].parent].to;
  }
  depth += is_terminal(top) ? 0 : nodes_[top].depth;
  for (Local left = depth; v != top; v = arcs_[nodes_[v].parent].to) {
    nodes_[v].time = clock_;
    nodes_[v].depth = left--;
  }
  return depth;
}

void MaxFlow::adopt_orphans() {
  ++clock_;
  // Those nearest to a root come last, and others may hang from them again.
  while (!orphans_.empty()) {
    const Local v = orphans_.back();
    orphans_.pop_back();
    Node& node = nodes_[v];
    Local least = unrooted;
    Local parent = none;
    for (Local a = firsts_[v]; a < firsts_[v + 1]; ++a) {
      if (tree(arcs_[a].to) != node.tree || !is_open(outward(a, 1 - node.tree))) continue;
      if (const Local depth = depth_if_rooted(arcs_[a].to); depth < least)
        std::tie(least, parent) = std::pair(depth, a);
    }
    if (parent == none) {
      leave(v);
    } else {
      node = {node.tree, parent, least + 1, clock_, node.is_active};
    }
  }
}

}  // namespace rowflock::cut
