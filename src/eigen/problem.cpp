#include "eigen/problem.hpp"

#include <cmath>

namespace rowflock::eigen {

std::vector<double> Operator::residuals(const Matrix<double>& vectors,
                                        std::span<const double> values) const {
  const Index width = vectors.cols;
  Matrix<double> scaled(graph.halo.n_local(), width);
  for (Index v = 0; v < graph.rows(); ++v) {
    for (Index j = 0; j < width; ++j) scaled(v, j) = scales[v] * vectors(v, j);
  }
  graph.halo.update(scaled.values.data(), width);

  std::vector<double> norms(width, 0.0);
  std::vector<double> product(width);
  for (Index v = 0; v < graph.rows(); ++v) {
    for (Index j = 0; j < width; ++j) product[j] = diagonal[v] * scaled(v, j);
    graph.for_each_edge(v, [&](Local target, double weight) {
      for (Index j = 0; j < width; ++j) product[j] -= weight * scaled(target, j);
    });
    for (Index j = 0; j < width; ++j) {
      const double residual = scales[v] * product[j] - values[j] * vectors(v, j);
      norms[j] += residual * residual;
    }
  }
  graph.comm().allreduce(norms);
  for (double& norm : norms) norm = std::sqrt(norm);
  return norms;
}

}  // namespace rowflock::eigen
