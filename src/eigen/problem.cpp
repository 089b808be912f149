#include "eigen/problem.hpp"

#include <cmath>

#include "core/rows.hpp"
#include "core/with_width.hpp"

namespace rowflock::eigen {

void shape(Strip& strip, const LocalGraph& graph, Index columns) {
  strip.rows = graph.halo.n_local();
  strip.cols = kernels::sweep_width(columns);
  if (std::cmp_not_equal(strip.values.capacity(), strip.rows * strip.cols))
    strip.values = Buffer<double>();
  strip.values.resize(strip.rows * strip.cols);
}

Buffer<double> Problem::find_masses() const {
  Buffer<double> found(graph().rows());
  for (Index v = 0; v < graph().rows(); ++v) found[v] = 1 / (scales[v] * scales[v]);
  return found;
}

std::vector<double> Problem::find_piece_masses() const {
  std::vector<double> sums(n_pieces, 0.0);
  for (std::size_t v = 0; v < pieces.size(); ++v) sums[pieces[v]] += masses[v];
  graph().comm().allreduce(sums);
  return sums;
}

Eigenpairs Problem::with_null_space(const Eigenpairs& others) const {
  Eigenpairs pairs{std::vector<double>(n_pieces, 0.0), {graph().rows(), count, 0.0}};
  for (Index v = 0; v < std::ssize(pieces); ++v)
    pairs.vectors(v, pieces[v]) = 1 / (scales[v] * std::sqrt(piece_masses[pieces[v]]));
  if (others.values.empty()) return pairs;
  for (Index j = 0; j < unknown(); ++j) pairs.values.push_back(std::max(others.values[j], 0.0));
  for (Index v = 0; v < graph().rows(); ++v)
    std::copy_n(&others.vectors(v, 0), unknown(), &pairs.vectors(v, n_pieces));
  return pairs;
}

void Problem::remove_null_space(Strip& x) const {
  if (n_pieces == 0) return;
  Matrix<double> means(n_pieces, x.cols, 0.0);
  with_width(x.cols, [&](auto w) {
    double* const values = x.values.data();
    // Summing a run of one piece at a time keeps the sums in registers.
    for (Index v = 0; v < graph().rows();) {
      const Label piece = pieces[v];
      std::array<double, kernels::strip_columns> sums{};
      for (; v < graph().rows() && pieces[v] == piece; ++v) {
        for (Index j = 0; j < w; ++j) sums[j] += masses[v] * values[v * w + j];
      }
      for (Index j = 0; j < w; ++j) means(piece, j) += sums[j] / piece_masses[piece];
    }
    graph().comm().allreduce(means.values);
    for (Index v = 0; v < graph().rows(); ++v) {
      for (Index j = 0; j < w; ++j) values[v * w + j] -= means.values[pieces[v] * w + j];
    }
  });
}

void Problem::multiply(Strip& x, Index columns, Strip& out) const {
  shape(out, graph(), x.cols);
  b.sweep(kernels::Sweep::multiply, x.cols, nullptr, x.values.data(), out.values.data());
  products += columns;
}

std::vector<double> Problem::residuals(const Eigenpairs& pairs) const {
  std::vector<double> norms(pairs.vectors.cols, 0.0);
  Strip x;
  Strip product;
  for_each_piece({0, pairs.vectors.cols}, kernels::strip_columns, [&](Range columns) {
    const auto entry = [&](Index v, Index j) { return pairs.vectors(v, columns.begin + j); };
    fill(x, graph(), columns.size(), [&](Index v, Index j) { return scales[v] * entry(v, j); });
    multiply(x, columns.size(), product);
    for (Index v = 0; v < graph().rows(); ++v) {
      for (Index j = 0; j < columns.size(); ++j) {
        norms[columns.begin + j] +=
            std::pow(scales[v] * product(v, j) - pairs.values[columns.begin + j] * entry(v, j), 2);
      }
    }
  });
  graph().comm().allreduce(norms);
  for (double& norm : norms) norm = std::sqrt(norm);
  return norms;
}

}  // namespace rowflock::eigen
