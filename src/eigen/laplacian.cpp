#include "eigen/laplacian.hpp"

namespace rowflock::eigen {

LaplacianRows::LaplacianRows(const LocalGraph& graph, std::span<const double> surplus)
    : graph_(graph),
      diagonal_(graph.rows()),
      inverse_diagonal_(graph.rows()),
      uppers_(graph.rows()),
      has_equal_weights_(std::ranges::adjacent_find(graph.weights, std::not_equal_to()) ==
                         graph.weights.end()) {
  for (Index v = 0; v < graph.rows(); ++v) {
    double degree = 0;
    Index upper = graph.offsets[v];
    graph.for_each_edge(v, [&](Local target, double weight) {
      degree += weight;
      upper += target < v ? 1 : 0;
    });
    uppers_[v] = upper;
    diagonal_[v] = degree + (surplus.empty() ? 0 : surplus[v]);
    inverse_diagonal_[v] = diagonal_[v] > 0 ? 1 / diagonal_[v] : 0;
  }
}

void LaplacianRows::damp_borders() {
  constexpr double heavy_share = 0.5;
  for (Index v = 0; v < graph_.rows(); ++v) {
    double across = 0;
    graph_.for_each_ghost_edge(v,
                               [&](Local /*ghost*/, double weight) { across += std::abs(weight); });
    if (diagonal_[v] > 0 && across > heavy_share * diagonal_[v])
      inverse_diagonal_[v] = 1 / (diagonal_[v] + across / 2);
  }
}

void LaplacianRows::sweep(kernels::Sweep kind, Index width, const double* b, double* x,
                          double* out) const {
  if (kind != kernels::Sweep::forward_from_zero) graph_.halo.update(x, width);
  if (tiles_ && kind == kernels::Sweep::multiply && width == 1)
    return tiles_->multiply(diagonal_.data(), x, out);
  kernels::active().sweep(
      kind,
      {graph_.rows(), graph_.offsets.data(), uppers_.data(), graph_.targets.data(),
       graph_.weights.data(), has_equal_weights_, diagonal_.data(), inverse_diagonal_.data()},
      width, b, x, out);
}

}  // namespace rowflock::eigen
