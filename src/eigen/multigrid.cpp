#include "eigen/multigrid.hpp"

#include <algorithm>
#include <cmath>

#include "core/rows.hpp"
#include "core/with_width.hpp"
#include "eigen/dense.hpp"
#include "eigen/walks.hpp"

namespace rowflock::eigen {
namespace {

using kernels::Sweep;

/// Coarsening aims for so few vertices, and a level with up to a few times as many is inverted.
constexpr Index coarsest_vertices = 64;
constexpr Index most_inverted = 256;
/// Below this, an eigenvalue of the scaled coarsest matrix is rounding error.
constexpr double null_eigenvalue = 1e-13;
/// Corrections from the first coarse levels are constant on each aggregate, since smoothing them
/// would cost more than it saves. They fall short on smooth errors, and below 2, scaling them up
/// keeps the cycle positive definite.
constexpr Index plain_levels = 2;
constexpr double overcorrection = 1.7;

/// The inverse diagonal serves vertices from which a walk of twice these steps reaches this many
/// edges. In a mesh of two dimensions it reaches some hundreds.
constexpr int walk_steps = 12;
constexpr double fast_reach = 3000;
/// In a small graph, this part of all entries will do.
constexpr double fast_share = 1.0 / 8;

}  // namespace

Multigrid::Multigrid(LaplacianRows& finest, double surplus, Hierarchy& hierarchy, bool has_locality)
    : hierarchy_(hierarchy), surplus_(surplus), has_locality_(has_locality), grids_{{&finest}} {}

Multigrid::~Multigrid() {
  // Such levels are of no use for a cut.
  if (has_merged_core_) hierarchy_.drop_coarse_levels();
}

void Multigrid::build(bool is_slow) {
  if (!std::exchange(is_built_, true) && has_locality_) add_grids();
  if (!is_slow || !may_deepen()) return;
  is_slow_ = true;
  coarsen_slow_parts();
}

void Multigrid::apply(const Strip& b, Strip& x) {
  shape(x, hierarchy_.graph(), b.cols);
  cycle(0, b.cols, b.values.data(), x.values.data());
}

void Multigrid::coarsen_slow_parts() {
  const LocalGraph& graph = hierarchy_.graph();
  const Buffer<double> reach = Walks(*grids_[0].matrix).reach_after(walk_steps);
  const double least =
      std::min(fast_reach, fast_share * static_cast<double>(graph.total_entries()));
  if (graph.total_rows() <= coarsest_vertices ||
      !graph.comm().any(std::ranges::any_of(reach, [&](double r) { return r < least; })))
    return;
  Leaders leaders = aggregate(graph);
  const Buffer<double> reach_of_leader = look_up(graph.halo, reach, leaders);
  for (Index v = 0, core = -1; v < graph.rows(); ++v) {
    if (reach_of_leader[v] < least) continue;
    if (core < 0) core = leaders[v];
    leaders[v] = core;
  }
  has_merged_core_ = hierarchy_.add_level(std::move(leaders), true);
  if (has_merged_core_) add_grids();
}

void Multigrid::add_grids() {
  hierarchy_.coarsen_to(coarsest_vertices);
  Buffer<double> surplus(hierarchy_.graph().rows(), surplus_);
  for (Index number = 1; number < hierarchy_.depth(); ++number) {
    const Hierarchy::Level& level = hierarchy_.level(number);
    Grid& fine = grids_.back();
    const LocalGraph* graph = &level.graph;
    if (number <= plain_levels) {
      level.aggregates->sum_up(std::exchange(surplus, {}), 1, surplus);
    } else {
      fine.interpolation.emplace(fine.matrix->graph(), *level.aggregates);
      fine.interpolation->sum_up(std::exchange(surplus, {}).data(), 1, surplus);
      graph = &coarse_graphs_.emplace_back(fine.interpolation->coarse_graph(*fine.matrix));
    }
    grids_.push_back({&coarse_matrices_.emplace_back(*graph, surplus)});
  }
  for (Index number = 0; depth() > 1 && number < depth(); ++number)
    grids_[number].matrix->damp_borders();
  const LocalGraph& last = hierarchy_.coarsest();
  last.comm().agree([&] {
    if (last.rows() == last.total_rows() && last.rows() <= most_inverted) invert_last();
  });
}

void Multigrid::invert_last() {
  const LaplacianRows& matrix = *grids_.back().matrix;
  const Index n = matrix.graph().rows();
  // Scaling by the diagonal lets one threshold tell the null space from weak links.
  std::vector<double> scales(n);
  for (Index v = 0; v < n; ++v)
    scales[v] = matrix.diagonal()[v] > 0 ? 1 / std::sqrt(matrix.diagonal()[v]) : 0;
  Matrix<double> vectors(n, n, 0.0);
  for (Index v = 0; v < n; ++v) {
    vectors(v, v) = 1;
    matrix.graph().for_each_edge(
        v, [&](Local u, double weight) { vectors(v, u) = -weight * scales[v] * scales[u]; });
  }
  const std::vector<double> values = diagonalize(vectors);
  for (Index i = 0; i < n; ++i) {
    for (Index v = 0; v < n; ++v)
      vectors(i, v) *= values[i] > null_eigenvalue ? scales[v] / std::sqrt(values[i]) : 0;
  }
  inverse_ = Matrix<double>(n, n, 0.0);
  add_inner_products(vectors, vectors, inverse_);
}

void Multigrid::cycle(Index number, Index width, const double* b, double* x) {
  Grid& grid = grids_[number];
  const LaplacianRows& matrix = *grid.matrix;
  const Index rows = matrix.graph().rows();
  const bool is_last = number + 1 == depth();
  if (is_last && inverse_.rows > 0) return multiply(inverse_, {b, rows, width, width}, x);

  if (depth() == 1) {
    return with_width(width, [&](auto w) {
      for (Index v = 0; v < rows; ++v) {
        for (Index j = 0; j < w; ++j) x[v * w + j] = b[v * w + j] * matrix.inverse_diagonal()[v];
      }
    });
  }
  matrix.sweep(Sweep::forward_from_zero, width, b, x, x);
  if (!is_last) {
    const Hierarchy::Level& coarser = hierarchy_.level(number + 1);
    if (std::ssize(grid.residual) != rows * width) grid.residual = Buffer<double>(rows * width);
    matrix.sweep(Sweep::residual_of_forward, width, b, x, grid.residual.data());
    Grid& next = grids_[number + 1];
    grid.interpolation ? grid.interpolation->sum_up(grid.residual.data(), width, next.b)
                       : coarser.aggregates->sum_up(grid.residual, width, next.b);
    next.x.resize(next.matrix->graph().halo.n_local() * width);
    if (matrix.graph().comm().rank() % coarser.stride == 0) {
      cycle(number + 1, width, next.b.data(), next.x.data());
      if (number == 0 && depth() > 2) cycle_again(1, width);
    }
    grid.interpolation
        ? grid.interpolation->add_down(next.x, width, x)
        : coarser.aggregates->add_down(next.x, width, overcorrection, std::span(x, rows * width));
  }
  matrix.sweep(Sweep::backward, width, b, x, x);
}

/// On what the first cycle has left.
void Multigrid::cycle_again(Index number, Index width) {
  Grid& grid = grids_[number];
  const Index size = std::ssize(grid.b);
  correction_.resize(grid.x.size());
  grid.matrix->sweep(Sweep::multiply, width, nullptr, grid.x.data(), correction_.data());
  for (Index i = 0; i < size; ++i) grid.b[i] -= correction_[i];
  cycle(number, width, grid.b.data(), correction_.data());
  for (Index i = 0; i < size; ++i) grid.x[i] += correction_[i];
}

}  // namespace rowflock::eigen
