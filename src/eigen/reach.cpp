#include "eigen/reach.hpp"

#include <cmath>

#include "core/random.hpp"

namespace rowflock::eigen {
namespace {

/// With this many, an estimate is seldom off by more than a factor of 2.
constexpr Index probes = 16;
/// The chance of moving in a step. Staying at times keeps a walk from swinging between two sides.
constexpr double mobility = 0.7;

}  // namespace

Buffer<double> walk_reach(const Level& level, int steps) {
  const LocalGraph& graph = level.graph();
  const Buffer<double>& inverse_degrees = level.inverse_diagonal();
  Matrix<double> x(graph.halo.n_local(), probes);
  for (Index v = 0; v < graph.rows(); ++v) {
    const std::uint64_t signs = Random(0).bits(graph.halo.global(v));
    const double size = std::sqrt(inverse_degrees[v]);
    for (Index j = 0; j < probes; ++j) x(v, j) = (signs >> j & 1U) != 0 ? size : -size;
  }
  Matrix<double> outflow(graph.rows(), probes);
  for (int step = 0; step < steps; ++step) {
    level.sweep(kernels::Sweep::multiply, probes, nullptr, x.values.data(), outflow.values.data());
    for (Index v = 0; v < graph.rows(); ++v) {
      for (Index j = 0; j < probes; ++j) x(v, j) -= mobility * inverse_degrees[v] * outflow(v, j);
    }
  }
  Buffer<double> reach(graph.rows());
  for (Index v = 0; v < graph.rows(); ++v) {
    const double returns = level.diagonal()[v] *
                           std::inner_product(&x(v, 0), &x(v, 0) + probes, &x(v, 0), 0.0) / probes;
    reach[v] = static_cast<double>(graph.count_edges(v)) / std::max(returns, 1e-100);
  }
  return reach;
}

}  // namespace rowflock::eigen
