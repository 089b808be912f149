#pragma once

#include "graph/local_graph.hpp"

namespace rowflock::eigen {

/// A copy of this rank's rows of W, in tiles that are small enough for their parts of both vectors
/// to stay in cache. In a graph without locality, a product by rows waits for memory at each entry.
class Tiles {
 public:
  Tiles(const LocalGraph& graph, bool has_equal_weights);

  /// out = (diag(diagonal) − W)·x, where x has its ghosts.
  void multiply(const double* diagonal, const double* x, double* out) const;

 private:
  /// Counted from a tile's corner.
  struct Entry {
    std::uint16_t row;
    std::uint16_t column;
  };

  Index rows_;
  Index tiles_across_;
  /// Row after row of tiles.
  Buffer<Index> starts_;
  Buffer<Entry> entries_;
  /// Only one, if all are equal.
  Buffer<double> weights_;
};

}  // namespace rowflock::eigen
