#pragma once

#include "eigen/tiles.hpp"
#include "graph/local_graph.hpp"
#include "kernels/kernels.hpp"

namespace rowflock::eigen {

/// B = diag(row sums of W + surplus) − W, with products and smoothing for blocks of vectors.
/// A block is row-major, with a kernels::sweep_width() of columns.
class LaplacianRows {
 public:
  /// The graph must outlive this. For any sweep but a product, its rows must be sorted. An empty
  /// `surplus` is 0.
  LaplacianRows(const LocalGraph& graph, std::span<const double> surplus = {});

  const LocalGraph& graph() const { return graph_; }
  const Buffer<double>& diagonal() const { return diagonal_; }

  /// Exact until damp_borders().
  const Buffer<double>& inverse_diagonal() const { return inverse_diagonal_; }

  /// Between ranks, Gauss-Seidel is Jacobi's method, which does not smooth along heavy edges unless
  /// it is damped. This lowers inverse_diagonal() where they are (the ℓ1 smoother of Baker,
  /// Falgout, Kolev and Yang).
  void damp_borders();

  /// Makes products with one vector faster in a graph without locality, at a cost in memory.
  void use_tiles() { tiles_.emplace(graph_, has_equal_weights_); }

  /// Runs a sweep. `x` has room for the ghosts, which are fetched if it needs them. Collective.
  void sweep(kernels::Sweep kind, Index width, const double* b, double* x, double* out) const;

 private:
  const LocalGraph& graph_;
  Buffer<double> diagonal_;
  Buffer<double> inverse_diagonal_;
  Buffer<Index> uppers_;
  bool has_equal_weights_;
  std::optional<Tiles> tiles_;
};

}  // namespace rowflock::eigen
