#include "eigen/multigrid.hpp"

#include <algorithm>
#include <cmath>

#include "core/rows.hpp"
#include "eigen/dense.hpp"
#include "eigen/reach.hpp"

namespace rowflock::eigen {
namespace {

using kernels::Sweep;

constexpr Index aggregate_size = 6;
constexpr Index solved_directly = 64;
/// With fewer rows than this, a rank spends more on messages than on arithmetic.
constexpr Index fewest_rows_for_a_rank = 1000;
/// Piecewise constant corrections fall short on smooth errors. Below 2, scaling them up keeps
/// the cycle positive definite.
constexpr double overcorrection = 1.7;

/// The inverse diagonal serves vertices from which a walk of twice these steps reaches this many
/// edges. In a mesh of two dimensions it reaches some hundreds.
constexpr int walk_steps = 12;
constexpr double fast_reach = 3000;

/// Calls `visit(width)` with a constant where the block is narrow, so that its loops unroll.
template <class Visit>
void with_width(Index width, Visit visit) {
  if (width == 1) return visit(std::integral_constant<Index, 1>());
  if (width == 2) return visit(std::integral_constant<Index, 2>());
  visit(width);
}

/// Each rank's `count` rows go to the last rank, up to itself, that is a multiple of `stride`.
Exchange handover(const Comm& comm, int stride, Index count) {
  std::vector<Index> counts(comm.size(), 0);
  counts[comm.rank() / stride * stride] = count;
  return {comm, counts};
}

template <class T>
Buffer<T> sent(const Exchange& exchange, const Buffer<T>& values) {
  Buffer<T> arrivals(exchange.n_received());
  exchange.send(values.data(), arrivals.data());
  return arrivals;
}

}  // namespace

Multigrid::Multigrid(const Level& finest, bool coarsen) : stages_{{&finest}} {
  if (coarsen) add_stages(aggregate(finest.graph(), aggregate_size));
}

void Multigrid::coarsen_slow_parts() {
  const LocalGraph& graph = stages_[0].level->graph();
  const Buffer<double> reach = Walks(*stages_[0].level).reach_after(walk_steps);
  const double least =
      std::min(fast_reach, static_cast<double>(graph.comm().sum(std::ssize(graph.targets))) / 8);
  if (!graph.comm().any(std::ranges::any_of(reach, [&](double r) { return r < least; }))) return;
  Grouping groups = aggregate(graph, aggregate_size);
  Buffer<Local> numbers(groups.count, 0);
  groups.count = std::min<Index>(1, graph.rows());
  for (Index v = 0; v < graph.rows(); ++v) {
    if (reach[v] < least && numbers[groups.of[v]] == 0)
      numbers[groups.of[v]] = static_cast<Local>(groups.count++);
  }
  for (Local& group : groups.of) group = numbers[group];
  add_stages(std::move(groups));
}

void Multigrid::add_stages(Grouping groups) {
  const auto last = [&]() -> const LocalGraph& { return stages_.back().level->graph(); };
  while (last().total_rows() > solved_directly && add_stage(std::move(groups)))
    groups = aggregate(last(), aggregate_size);
  last().comm().agree([&] {
    if (last().rows() == last().total_rows() && last().rows() <= 4 * solved_directly) invert_last();
  });
}

bool Multigrid::add_stage(Grouping groups) {
  Stage& stage = stages_.back();
  const LocalGraph& graph = stage.level->graph();
  const Comm& comm = graph.comm();
  Graph coarse = contract(graph, groups);
  const Index coarse_rows = comm.sum(groups.count);
  const Index entries = comm.sum(std::ssize(graph.targets));
  const bool shrinks = 2 * comm.sum(std::ssize(coarse.neighbors)) < entries + 20'000 &&
                       10 * coarse_rows < 9 * graph.total_rows();
  if (!shrinks && (depth() == 1 || 10 * coarse_rows >= 9 * graph.total_rows())) return false;

  Buffer<double> surplus(groups.count, 0.0);
  for (Index v = 0; v < graph.rows(); ++v) surplus[groups.of[v]] += stage.level->surplus()[v];
  stage.parents = std::move(groups.of);

  // Aggregates end at a rank's border, so coarsening would stall if the borders stayed.
  int stride = stage.stride;
  while (stride < comm.size() &&
         coarse_rows < fewest_rows_for_a_rank * ceil_div(comm.size(), stride))
    stride *= 2;
  // Each further stage doubles the visits, so one that the borders hold up must not be repeated.
  const Index ghosts = comm.sum(graph.halo.n_local() - graph.rows());
  const bool held_up = 20 * coarse_rows > 9 * graph.total_rows() && 5 * ghosts > coarse_rows;
  const Index finest_rows = stages_.front().level->graph().total_rows();
  for (int merges = 0;
       merges < 2 && held_up && stride < comm.size() && 4 * stride * coarse_rows < finest_rows;
       ++merges)
    stride *= 2;
  if (stride > stage.stride) {
    stage.handover = handover(comm, stride, groups.count);
    surplus = sent(*stage.handover, surplus);
    const Exchange for_entries = handover(comm, stride, std::ssize(coarse.neighbors));
    coarse = {row_offsets(sent(*stage.handover, row_lengths(coarse.offsets))),
              sent(for_entries, coarse.neighbors), sent(for_entries, coarse.weights)};
  }
  graphs_.emplace_back(comm, std::move(coarse.offsets), coarse.neighbors,
                       std::move(coarse.weights));
  graphs_.back().sort_rows();
  stages_.push_back({&levels_.emplace_back(graphs_.back(), std::move(surplus)), stride});
  return true;
}

void Multigrid::invert_last() {
  const Level& level = *stages_.back().level;
  const Index n = level.graph().rows();
  // Scaling by the diagonal lets one threshold tell the null space from weak links.
  std::vector<double> scales(n);
  for (Index v = 0; v < n; ++v)
    scales[v] = level.diagonal()[v] > 0 ? 1 / std::sqrt(level.diagonal()[v]) : 0;
  Matrix<double> vectors(n, n, 0.0);
  for (Index v = 0; v < n; ++v) {
    vectors(v, v) = 1;
    level.graph().for_each_edge(
        v, [&](Local u, double weight) { vectors(v, u) = -weight * scales[v] * scales[u]; });
  }
  const std::vector<double> values = diagonalize(vectors);
  for (Index i = 0; i < n; ++i) {
    for (Index v = 0; v < n; ++v)
      vectors(i, v) *= values[i] > 1e-13 ? scales[v] / std::sqrt(values[i]) : 0;
  }
  inverse_ = Matrix<double>(n, n, 0.0);
  add_inner_products(vectors, vectors, inverse_);
}

void Multigrid::cycle(Index stage, Index width, const double* b, double* x) {
  Stage& here = stages_[stage];
  const Level& level = *here.level;
  const Index rows = level.graph().rows();
  const bool is_last = stage + 1 == depth();
  if (is_last && inverse_.rows > 0) return multiply(inverse_, {b, rows, width, width}, x);

  if (depth() == 1) {
    return with_width(width, [&](auto w) {
      for (Index v = 0; v < rows; ++v) {
        for (Index j = 0; j < w; ++j) x[v * w + j] = b[v * w + j] * level.inverse_diagonal()[v];
      }
    });
  }
  level.sweep(Sweep::forward_from_zero, width, b, x, x);
  if (!is_last) {
    Stage& next = stages_[stage + 1];
    here.residual.resize(rows * width);
    level.sweep(Sweep::residual_of_forward, width, b, x, here.residual.data());
    Buffer<double>& sums = here.handover ? here.handed : next.b;
    sums.assign((here.handover ? here.handover->n_sent() : next.level->graph().rows()) * width,
                0.0);
    with_width(width, [&](auto w) {
      for (Index v = 0; v < rows; ++v) {
        for (Index j = 0; j < w; ++j) sums[here.parents[v] * w + j] += here.residual[v * w + j];
      }
    });
    if (here.handover) {
      next.b.resize(here.handover->n_received() * width);
      here.handover->send(sums.data(), next.b.data(), width);
    }
    if (level.graph().comm().rank() % next.stride == 0) solve_coarse(stage + 1, width);
    if (here.handover) here.handover->reply(next.x.data(), here.handed.data(), width);
    const double* const coarse = (here.handover ? here.handed : next.x).data();
    with_width(width, [&](auto w) {
      for (Index v = 0; v < rows; ++v) {
        for (Index j = 0; j < w; ++j)
          x[v * w + j] += overcorrection * coarse[here.parents[v] * w + j];
      }
    });
  }
  level.sweep(Sweep::backward, width, b, x, x);
}

/// Two cycles, the second on what the first leaves.
void Multigrid::solve_coarse(Index stage, Index width) {
  Stage& here = stages_[stage];
  const Index size = std::ssize(here.b);
  here.x.resize(here.level->graph().halo.n_local() * width);
  cycle(stage, width, here.b.data(), here.x.data());
  if (stage + 1 == depth() && inverse_.rows > 0) return;
  here.correction.resize(here.x.size());
  here.level->sweep(Sweep::multiply, width, nullptr, here.x.data(), here.correction.data());
  for (Index i = 0; i < size; ++i) here.b[i] -= here.correction[i];
  cycle(stage, width, here.b.data(), here.correction.data());
  for (Index i = 0; i < size; ++i) here.x[i] += here.correction[i];
}

}  // namespace rowflock::eigen
