#include "cut/band.hpp"

#include <algorithm>

#include "graph/breadth_first.hpp"
#include "graph/coarsen.hpp"

namespace rowflock::cut {
namespace {

/// A vertex takes about the memory and time of so many edges.
constexpr Index vertex_cost = 12;
/// On a long path, more layers would only cost rounds.
constexpr int most_layers = 1000;

}  // namespace

void Band::choose_members(const LocalGraph& graph, const Sides& sides, Index size, Random random) {
  BreadthFirst search{graph};
  for (Local v = 0; v < graph.rows(); ++v) {
    graph.for_each_edge(v, [&](Local u, double /*weight*/) {
      if (sides[u] != sides[v]) search.reach(graph.halo.global(v), 0);
    });
  }
  Index room = 2 * vertex_cost * size;
  for (int depth = 0; depth < most_layers; ++depth) {
    Index wanted = 0;
    for (const Local v : search.frontier) wanted += vertex_cost + graph.count_edges(v);
    wanted = graph.comm().sum(wanted);
    if (wanted == 0) break;
    const double share = ratio(room, wanted);
    for (const Local v : search.frontier) {
      if (random.uniform(graph.halo.global(v)) <= share) members_.push_back(v);
    }
    complete_ = depth > 0 || share >= 1;
    room -= wanted;
    if (room <= 0) break;
    search.advance();
  }
  std::ranges::sort(members_);
}

Band::Band(const LocalGraph& graph, const Buffer<double>& vertex_weights, const Sides& own_sides,
           Index size, Random random) {
  const Comm& comm = graph.comm();
  Buffer<Label> places = graph.halo.extended(own_sides);
  choose_members(graph, places, size, random);
  first_ = 2 + comm.sum_before(std::ssize(members_));
  for (std::size_t i = 0; i < members_.size(); ++i)
    places[members_[i]] = static_cast<Label>(first_ + i);
  graph.halo.update(places.data());

  std::array<double, 2> rest{0, 0};
  for (Index v = 0; v < graph.rows(); ++v) {
    if (places[v] < 2) rest[places[v]] += vertex_weights[v];
  }
  comm.allreduce(rest);
  Graph mine;
  for (const Local v : members_) {
    graph.for_each_edge(v, [&](Local u, double weight) {
      mine.neighbors.push_back(places[u]);
      mine.weights.push_back(weight);
    });
    mine.offsets.push_back(std::ssize(mine.neighbors));
    mine.vertex_weights.push_back(vertex_weights[v]);
    sides_.push_back(own_sides[v]);
  }
  sides_ = comm.concatenate(sides_);
  sides_.insert(sides_.begin(), {0, 1});
  const Graph all = replicated(comm, mine);

  graph_.n_fixed = 2;
  graph_.vertex_weights = {rest[0], rest[1]};
  for (const Index side : {0, 1}) {
    for (Index v = 0; v < all.rows(); ++v) {
      for (Index e = all.offsets[v]; e < all.offsets[v + 1]; ++e) {
        if (all.neighbors[e] != side) continue;
        graph_.targets.push_back(static_cast<Local>(v + 2));
        graph_.weights.push_back(all.weights[e]);
      }
    }
    graph_.offsets.push_back(std::ssize(graph_.targets));
  }
  append_rows(all, graph_);
}

void Band::apply(const Sides& split, Sides& sides) const {
  for (std::size_t i = 0; i < members_.size(); ++i) sides[members_[i]] = split[first_ + i];
}

}  // namespace rowflock::cut
