#pragma once

#include "cut/small_graph.hpp"
#include "graph/local_graph.hpp"

namespace rowflock::cut {

/// A bounded part of a distributed graph near a cut, held whole on every rank. Its first two
/// vertices stand for the rest of the two sides, so its cuts differ from the graph's by a constant.
class Band {
 public:
  /// Takes the boundary and the layers behind it, up to `size` vertices and a multiple of that in
  /// edges. Of a layer that does not fit, it takes a random part. Collective.
  Band(const LocalGraph& graph, const Buffer<double>& vertex_weights, const Sides& sides,
       Index size, Random random);

  /// Whether it holds the whole boundary.
  bool is_complete() const { return complete_; }
  const SmallGraph& graph() const { return graph_; }
  const Sides& sides() const { return sides_; }

  /// Applies a split of the band to this rank's vertices.
  void apply(const Sides& split, Sides& sides) const;

 private:
  void choose_members(const LocalGraph& graph, const Sides& sides, Index size, Random random);

  std::vector<Local> members_;
  Index first_ = 0;
  bool complete_ = true;
  SmallGraph graph_;
  Sides sides_;
};

}  // namespace rowflock::cut
