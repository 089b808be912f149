#pragma once

#include "graph/local_graph.hpp"

namespace rowflock {

/// A breadth-first search from many sources at once, in which each vertex takes the mark of the one
/// that reaches it first.
struct BreadthFirst {
  const LocalGraph& graph;
  /// Of own vertices and ghosts; −1 until they are reached.
  Buffer<Label> marks = Buffer<Label>(graph.halo.n_local(), -1);
  /// The own vertices that were reached last.
  Buffer<Local> frontier{};

  /// Does nothing unless the vertex is this rank's, and new.
  void reach(Index vertex, Label mark) {
    const auto v = static_cast<Local>(vertex - graph.halo.mine().begin);
    if (!graph.halo.mine().contains(vertex) || marks[v] >= 0) return;
    marks[v] = mark;
    frontier.push_back(v);
  }

  /// Moves the frontier on by one edge. Collective.
  void advance() {
    advance([](Local /*vertex*/, Label /*mark*/) { return true; });
  }

  /// The same, but only to vertices for which `admits(vertex, mark)` holds.
  template <class Admits>
  void advance(Admits admits) {
    struct Arrival {
      Index vertex;
      Index mark;
    };
    const Buffer<Local> last = std::exchange(frontier, {});
    Buffer<Arrival> elsewhere;
    for (Index i = 0; i < std::ssize(last); ++i) {
      graph.prefetch_edges(last, i);
      const Label mark = marks[last[i]];
      graph.for_each_edge(last[i], [&](Local u, double /*weight*/) {
        if (marks[u] >= 0 || !admits(u, mark)) return;
        marks[u] = mark;
        u < graph.rows() ? frontier.push_back(u)
                         : elsewhere.push_back({graph.halo.global(u), mark});
      });
    }
    const auto owner = [&](Arrival arrival) { return graph.halo.layout().owner(arrival.vertex); };
    for (const auto [vertex, mark] : route(graph.comm(), elsewhere, owner))
      reach(vertex, static_cast<Label>(mark));
  }
};

}  // namespace rowflock
