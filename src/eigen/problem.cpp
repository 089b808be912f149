#include "eigen/problem.hpp"

#include <cmath>

namespace rowflock::eigen {

std::vector<double> Problem::piece_masses() const {
  std::vector<double> masses(n_pieces, 0.0);
  for (std::size_t v = 0; v < pieces.size(); ++v) masses[pieces[v]] += 1 / (scales[v] * scales[v]);
  graph().comm().allreduce(masses);
  return masses;
}

Eigenpairs Problem::null_space() const {
  const std::vector<double> masses = piece_masses();
  Eigenpairs pairs{std::vector<double>(n_pieces, 0.0), {graph().rows(), n_pieces, 0.0}};
  for (Index v = 0; v < std::ssize(pieces); ++v) {
    pairs.vectors(v, pieces[v]) = 1 / (scales[v] * std::sqrt(masses[pieces[v]]));
  }
  return pairs;
}

std::vector<double> Problem::residuals(const Eigenpairs& pairs) const {
  const Index columns = pairs.vectors.cols;
  const Index width = kernels::sweep_width(columns);
  Matrix<double> scaled(graph().halo.n_local(), width, 0.0);
  for (Index v = 0; v < graph().rows(); ++v) {
    for (Index j = 0; j < columns; ++j) scaled(v, j) = scales[v] * pairs.vectors(v, j);
  }
  Matrix<double> product(graph().rows(), width);
  b.sweep(kernels::Sweep::multiply, width, nullptr, scaled.values.data(), product.values.data());

  std::vector<double> norms(columns, 0.0);
  for (Index v = 0; v < graph().rows(); ++v) {
    for (Index j = 0; j < columns; ++j) {
      const double residual = scales[v] * product(v, j) - pairs.values[j] * pairs.vectors(v, j);
      norms[j] += residual * residual;
    }
  }
  graph().comm().allreduce(norms);
  for (double& norm : norms) norm = std::sqrt(norm);
  return norms;
}

}  // namespace rowflock::eigen
