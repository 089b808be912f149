#include "eigen/walks.hpp"

#include <cmath>

#include "core/random.hpp"

namespace rowflock::eigen {
namespace {

/// With this many, an estimate is seldom off by more than a factor of 2.
constexpr Index n_probes = 16;
/// The chance of moving in a step. Staying at times keeps a walk from swinging between two sides.
constexpr double mobility = 0.7;

}  // namespace

Walks::Walks(const LaplacianRows& level)
    : level_(level), probes_(level.graph().halo.n_local(), n_probes) {
  const LocalGraph& graph = level.graph();
  for (Index v = 0; v < graph.rows(); ++v) {
    const std::uint64_t signs = Random(0).bits(graph.halo.global(v));
    const double size = std::sqrt(level.inverse_diagonal()[v]);
    for (Index j = 0; j < n_probes; ++j) probes_(v, j) = (signs >> j & 1U) != 0 ? size : -size;
  }
}

Buffer<double> Walks::reach_after(int steps) {
  const LocalGraph& graph = level_.graph();
  Matrix<double>& x = probes_;
  Matrix<double> outflow(graph.rows(), n_probes);
  for (; steps_ < steps; ++steps_) {
    level_.sweep(kernels::Sweep::multiply, n_probes, nullptr, x.values.data(),
                 outflow.values.data());
    for (Index v = 0; v < graph.rows(); ++v) {
      const double rate = mobility * level_.inverse_diagonal()[v];
      for (Index j = 0; j < n_probes; ++j) x(v, j) -= rate * outflow(v, j);
    }
  }
  Buffer<double> reach(graph.rows());
  for (Index v = 0; v < graph.rows(); ++v) {
    const double returns = level_.diagonal()[v] *
                           std::inner_product(&x(v, 0), &x(v, 0) + n_probes, &x(v, 0), 0.0) /
                           n_probes;
    reach[v] = static_cast<double>(graph.count_edges(v)) / std::max(returns, 1e-100);
  }
  return reach;
}

}  // namespace rowflock::eigen
