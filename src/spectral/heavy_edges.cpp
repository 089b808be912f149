#include "spectral/heavy_edges.hpp"

#include <cmath>

#include "comm/sums.hpp"
#include "core/rows.hpp"
#include "eigen/problem.hpp"
#include "graph/components.hpp"

namespace rowflock {
namespace {

/// Beyond this many times the usual weight, even a rough eigenvector would be noise.
constexpr double wildly_heavy = 1e9;
/// A cap is worth trying if edges within this factor of it, or above, carry as small a part of λ₂.
constexpr double margin = 100;

}  // namespace

WeightCap::WeightCap(const LocalGraph& graph, double tolerance)
    : graph_(graph), tolerance_(tolerance) {
  const Buffer<double> heaviest = graph.heaviest_edges();
  heaviest_ = graph.comm().max(heaviest.empty() ? 0 : std::ranges::max(heaviest));
  const double usual = weighted_median(graph.comm(), heaviest, Buffer<double>(graph.rows(), 1.0));
  value = std::min(heaviest_, wildly_heavy * usual);
}

std::optional<LocalGraph> WeightCap::capped() const {
  if (value >= heaviest_) return std::nullopt;
  LocalGraph copy =
      graph_.with_edges([](Index /*vertex*/, Local /*target*/, double /*weight*/) { return true; });
  for (double& weight : copy.weights) weight = std::min(weight, value);
  return copy;
}

double WeightCap::share_above(double weight, const Buffer<double>& vector) const {
  const Buffer<double> x = graph_.halo.extended(vector);
  std::array<double, 2> energies{0, 0};
  for (Index v = 0; v < graph_.rows(); ++v) {
    graph_.for_each_edge(v, [&](Local u, double w) {
      energies[w > weight ? 1 : 0] += std::min(w, value) * (x[v] - x[u]) * (x[v] - x[u]);
    });
  }
  graph_.comm().allreduce(energies);
  return energies[1] > 0 ? energies[1] / (energies[0] + energies[1]) : 0;
}

bool WeightCap::revise(const Buffer<double>& vector, double eigenvalue) {
  // To first order, that share is what the cap has taken off the eigenvalue.
  if (const double share = value < heaviest_ ? share_above(value, vector) : 0; share > tolerance_) {
    least = value = std::min(heaviest_, 3 * value * share / tolerance_);
    return true;
  }
  double largest_degree = 0;
  for (Index v = 0; v < graph_.rows(); ++v) {
    double degree = 0;
    graph_.for_each_edge(
        v, [&](Local /*target*/, double weight) { degree += std::min(weight, value); });
    largest_degree = std::max(largest_degree, degree);
  }
  const double floor = eigen::Tolerance::rounding * 2 * graph_.comm().max(largest_degree);
  if (floor <= tolerance_ * eigenvalue) return false;
  // An eigenvalue below the floor may be noise, and says no more than that.
  double lower = std::max(least, value * tolerance_ * std::max(eigenvalue / floor, 1e-2) / 4);
  while (10 * lower < value && share_above(lower / margin, vector) > 1 / margin) lower *= 10;
  if (10 * lower >= value || lower < 1e-90) return false;
  value = lower;
  return true;
}

void WeightCap::level_out(Matrix<double>& vectors) const {
  if (value >= heaviest_) return;
  const Components rigid =
      find_components(graph_.with_edges([&](Index /*vertex*/, Local /*target*/, double weight) {
        return weight > value;
      }),
                      0);
  const Buffer<Index> sizes = look_up(graph_.halo, rigid.root_sizes, rigid.roots);
  for (Index j = 0; j < vectors.cols; ++j) {
    const Buffer<double> sums =
        reduce_over(graph_.halo, rigid, take_columns(vectors, {j, j + 1}).values, std::plus());
    for (Index v = 0; v < vectors.rows; ++v)
      vectors(v, j) = sums[v] / static_cast<double>(sizes[v]);
  }
}

}  // namespace rowflock
