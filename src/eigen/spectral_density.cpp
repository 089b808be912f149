#include "eigen/spectral_density.hpp"

#include <cmath>

#include "eigen/dense.hpp"

namespace rowflock::eigen {
namespace {

/// So many tell apart values down to a few thousandths of the largest.
constexpr Index lanczos_steps = 24;
/// The largest Ritz value falls short of the largest eigenvalue by less than this factor.
constexpr double headroom = 1.03;
/// The Krylov space is exhausted once a step adds less than this part of the operator's norm.
constexpr double exhausted = 1e-8;

/// The Lanczos process's tridiagonal matrix.
Matrix<double> tridiagonalize(const Problem& problem, Random random) {
  const LocalGraph& graph = problem.graph();
  const Buffer<double>& masses = problem.masses;
  std::vector<double> diagonal;
  std::vector<double> lengths;
  Strip x;
  Strip image;
  Buffer<double> last(graph.rows(), 0.0);
  fill(x, graph, 1, [&](Index v, Index /*column*/) {
    return (random.uniform(graph.halo.global(v)) - 0.5) * problem.scales[v];
  });
  while (std::ssize(diagonal) < lanczos_steps) {
    problem.remove_null_space(x);
    double square = 0;
    for (Index v = 0; v < graph.rows(); ++v) square += masses[v] * x.values[v] * x.values[v];
    const double length = std::sqrt(graph.comm().sum(square));
    if (!lengths.empty() && length <= exhausted * problem.norm_bound) break;
    for (Index v = 0; v < graph.rows(); ++v) x.values[v] *= 1 / length;
    problem.multiply(x, 1, image);
    const double energy = graph.comm().sum(std::inner_product(
        x.values.data(), x.values.data() + graph.rows(), image.values.data(), 0.0));
    for (Index v = 0; v < graph.rows(); ++v) {
      const double next = image.values[v] * problem.scales[v] * problem.scales[v] -
                          energy * x.values[v] - length * last[v];
      last[v] = std::exchange(x.values[v], next);
    }
    diagonal.push_back(energy);
    lengths.push_back(length);
  }
  Matrix<double> matrix(std::ssize(diagonal), std::ssize(diagonal), 0.0);
  for (Index i = 0; i < matrix.rows; ++i) {
    matrix(i, i) = diagonal[i];
    if (i > 0) matrix(i, i - 1) = matrix(i - 1, i) = lengths[i];
  }
  return matrix;
}

}  // namespace

SpectralDensity::SpectralDensity(const Problem& problem, Random random) {
  const Comm& comm = problem.graph().comm();
  Matrix<double> matrix = tridiagonalize(problem, random);
  // All ranks must choose alike, however their LAPACK rounds.
  comm.agree([&] {
    if (comm.is_root()) nodes_ = diagonalize(matrix);
  });
  for (Index i = 0; i < std::ssize(nodes_); ++i)
    counts_.push_back(std::pow(matrix(i, 0), 2) *
                      static_cast<double>(problem.graph().total_rows()));
  nodes_ = comm.concatenate(nodes_);
  counts_ = comm.concatenate(counts_);
  top_ = headroom * std::min(problem.norm_bound, nodes_.back());
}

double SpectralDensity::above(Index count) const {
  // About half of what a node stands for lies below it.
  double node = 0;
  double below = 0;
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    const double between = ((i > 0 ? counts_[i - 1] : 0) + counts_[i]) / 2;
    if (below + between >= static_cast<double>(count))
      return std::lerp(node, nodes_[i], (static_cast<double>(count) - below) / between);
    node = nodes_[i];
    below += between;
  }
  return node;
}

}  // namespace rowflock::eigen
