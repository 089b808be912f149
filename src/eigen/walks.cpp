#include "eigen/walks.hpp"

#include <cmath>

#include "core/random.hpp"

namespace rowflock::eigen {
namespace {

/// With this many, an estimate is seldom off by more than a factor of 2.
constexpr Index n_probes = kernels::strip_columns;
/// The chance of moving in a step. Staying at times keeps a walk from swinging between two sides.
constexpr double mobility = 0.7;

Buffer<double> normalizing_scales(const LaplacianRows& level) {
  Buffer<double> scales = level.inverse_diagonal();
  for (double& scale : scales) scale = std::sqrt(scale);
  return level.graph().halo.extended(scales);
}

}  // namespace

Walks::Walks(const LaplacianRows& level)
    : level_(level), probes_(level, normalizing_scales(level), 1) {
  const LocalGraph& graph = level.graph();
  for (Index v = 0; v < graph.rows(); ++v) {
    const std::uint64_t signs = Random(0).bits(graph.halo.global(v));
    for (Index j = 0; j < n_probes; ++j) probes_.current()(v, j) = (signs >> j & 1U) != 0 ? 1 : -1;
  }
}

Buffer<double> Walks::reach_after(int steps) {
  for (; steps_ < steps; ++steps_) probes_.advance({.shift = 1, .factor = mobility});
  const LocalGraph& graph = level_.graph();
  Buffer<double> reach(graph.rows());
  for (Index v = 0; v < graph.rows(); ++v) {
    double returns = 0;
    for (const double probe : probes_.current().row(v)) returns += probe * probe / n_probes;
    reach[v] = static_cast<double>(graph.count_edges(v)) / std::max(returns, 1e-100);
  }
  return reach;
}

}  // namespace rowflock::eigen
