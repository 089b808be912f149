#include "embedding/heavy_edges.hpp"

#include <cmath>

#include "comm/sums.hpp"
#include "core/rows.hpp"
#include "eigen/problem.hpp"
#include "graph/components.hpp"

namespace rowflock::embedding {
namespace {

/// Beyond this many times the usual weight, even a rough eigenvector would be noise.
constexpr double wildly_heavy = 1e9;
/// A cap is worth trying if edges within this factor of it, or above, carry as small a part of λ₂.
constexpr double margin = 100;
/// A new cap overshoots the estimate by this factor, so that it seldom needs another solve.
constexpr double safety = 3;
/// A smaller change is not worth a solve.
constexpr double worthwhile = 10;
/// Lower weights would underflow in the eigensolver.
constexpr double lowest_cap = 1e-90;

}  // namespace

WeightCap::WeightCap(const LocalGraph& graph, double tolerance, double& cap, double& least)
    : graph_(graph),
      tolerance_(tolerance),
      cap_(cap),
      least_(least),
      heaviest_(graph.comm().max(graph.weights.empty() ? 0 : std::ranges::max(graph.weights))) {
  if (cap > 0) return;
  const double usual =
      weighted_median(graph.comm(), graph.heaviest_edges(), Buffer<double>(graph.rows(), 1.0));
  cap = std::min(heaviest_, wildly_heavy * usual);
}

LocalGraph WeightCap::capped(LocalGraph copy) const {
  for (double& weight : copy.weights) weight = std::min(weight, cap_);
  return copy;
}

double WeightCap::share_above(double weight, const Buffer<double>& vector) const {
  const Buffer<double> x = graph_.halo.extended(vector);
  std::array<double, 2> energies{0, 0};
  for (Index v = 0; v < graph_.rows(); ++v) {
    graph_.for_each_edge(v, [&](Local u, double w) {
      energies[w > weight ? 1 : 0] += std::min(w, cap_) * (x[v] - x[u]) * (x[v] - x[u]);
    });
  }
  graph_.comm().allreduce(energies);
  return energies[1] > 0 ? energies[1] / (energies[0] + energies[1]) : 0;
}

bool WeightCap::revise(const Buffer<double>& vector, double eigenvalue) {
  // To first order, that share is what the cap has taken off the eigenvalue.
  if (const double share = applies() ? share_above(cap_, vector) : 0; share > tolerance_) {
    least_ = cap_ = std::min(heaviest_, safety * cap_ * share / tolerance_);
    return true;
  }
  double largest_degree = 0;
  for (Index v = 0; v < graph_.rows(); ++v) {
    double degree = 0;
    graph_.for_each_edge(
        v, [&](Local /*target*/, double weight) { degree += std::min(weight, cap_); });
    largest_degree = std::max(largest_degree, degree);
  }
  const double floor = eigen::Tolerance::rounding * 2 * graph_.comm().max(largest_degree);
  if (floor <= tolerance_ * eigenvalue) return false;
  // An eigenvalue below the floor may be noise, and says no more than that.
  double lower =
      std::max(least_, cap_ * tolerance_ * std::max(eigenvalue / floor, 1 / margin) / (safety + 1));
  while (worthwhile * lower < cap_ && share_above(lower / margin, vector) > 1 / margin)
    lower *= worthwhile;
  if (worthwhile * lower >= cap_ || lower < lowest_cap) return false;
  cap_ = lower;
  return true;
}

Matrix<double> WeightCap::equalized(Matrix<double> vectors) const {
  const Components rigid =
      find_components(graph_.with_edges([&](Index /*vertex*/, Local /*target*/, double weight) {
        return weight > cap_;
      }),
                      0);
  const Buffer<Index> sizes = look_up(graph_.halo, rigid.root_sizes, rigid.roots);
  for (Index j = 0; j < vectors.cols; ++j) {
    const Buffer<double> sums =
        reduce_over(graph_.halo, rigid, take_columns(vectors, {j, j + 1}).values, std::plus());
    for (Index v = 0; v < vectors.rows; ++v)
      vectors(v, j) = sums[v] / static_cast<double>(sizes[v]);
  }
  return vectors;
}

}  // namespace rowflock::embedding
