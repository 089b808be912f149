#include "bisection/disconnected.hpp"

#include <array>
#include <cmath>

#include "comm/sums.hpp"
#include "embedding/results.hpp"

namespace rowflock::bisection {
namespace {

Buffer<Label> without_heaviest(const LocalGraph& graph, const Components& components,
                               Buffer<Label> sides, const Buffer<double>& weights) {
  const Comm& comm = graph.comm();
  const std::vector<double> loads = sum_by_label(comm, weights, sides, 2);
  const Label heavier = loads[1] > loads[0] ? 1 : 0;
  const Buffer<double> totals = reduce_at_roots(graph.halo, components.roots, weights, std::plus());
  std::pair<double, Index> heaviest{0, 0};
  for (Index v = 0; v < graph.rows(); ++v) {
    if (sides[v] == heavier) heaviest = std::max(heaviest, {totals[v], graph.halo.global(v)});
  }
  const double most = comm.max(heaviest.first);
  const Index root = comm.max(heaviest.first == most ? heaviest.second : -1);
  for (Index v = 0; v < graph.rows(); ++v) sides[v] = components.roots[v] == root ? -1 : sides[v];
  return sides;
}

}  // namespace

Matrix<double> contrast(const LocalGraph& graph, const Matrix<double>& sides, Laplacian laplacian) {
  const Buffer<double> degrees = graph.degrees();
  std::array<double, 2> overlaps{0, 0};
  for (Index v = 0; v < graph.rows(); ++v) {
    const double mass = laplacian == Laplacian::unnormalized || degrees[v] == 0 ? 1 : degrees[v];
    const double whole = laplacian == Laplacian::symmetric ? std::sqrt(mass) : mass;
    for (const int side : {0, 1}) overlaps[side] += sides(v, side) * whole;
  }
  graph.comm().allreduce(overlaps);
  Matrix<double> vector(graph.rows(), 1);
  for (Index v = 0; v < graph.rows(); ++v) {
    vector(v, 0) = sides(v, 0) / overlaps[0] - sides(v, 1) / overlaps[1];
  }
  embedding::standardize_columns(graph.comm(), vector);
  return vector;
}

CutComponent::CutComponent(const LocalGraph& graph, const Components& components,
                           Buffer<Label> sides, const Buffer<double>& weights)
    : sides_(without_heaviest(graph, components, std::move(sides), weights)),
      to_component_(Renumbering::keeping(graph, [&](Index v) { return sides_[v] < 0; })),
      hierarchy_(to_component_.apply(graph)) {}

Matrix<double> CutComponent::extend(const Matrix<double>& vectors) const {
  constexpr double beyond = 2;  // the vectors have unit length
  Matrix<double> all = to_component_.backward(vectors);
  for (Index v = 0; v < all.rows; ++v) {
    if (sides_[v] >= 0) std::ranges::fill(all.row(v), sides_[v] == 0 ? beyond : -beyond);
  }
  return all;
}

}  // namespace rowflock::bisection
