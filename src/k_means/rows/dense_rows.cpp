#include "k_means/rows/dense_rows.hpp"

#include <cmath>
#include <utility>

#include "comm/exchange.hpp"
#include "core/rows.hpp"
#include "k_means/assignment/line_assigner.hpp"
#include "k_means/assignment/yinyang_assigner.hpp"

namespace rowflock::k_means {
namespace {

/// Both kernels see so many values while they are in cache, so X is read from memory once.
constexpr Index chunk_values = 4096;

}  // namespace

using kernels::active;

DenseRows::DenseRows(const Comm& comm, PointsView points, Metric metric) {
  if (metric == Metric::cosine) points = owned_ = unit_rows(comm, points);
  points_ = points;
  check_shape(comm, points);
  survey_ = survey(comm, points);
  comm.agree([&] {
    on_grid_ = kernels::GridRows(points.rows, points.dim);
    squares_.resize(points.rows);
    const Index chunk = ceil_div(chunk_values, points.dim);
    for (Index first = 0; first < points.rows; first += chunk) {
      const PointsView rows = slice(points, {first, std::min(first + chunk, points.rows)});
      const DynamicRange seen = active().dynamic_range(rows);
      range_ = {std::max(range_.largest, seen.largest), std::min(range_.finest, seen.finest)};
      if (std::isinf(seen.largest)) break;
      active().quantize(rows, survey_.grid, on_grid_, first, &squares_[first]);
    }
  });
  range_ = check_values(comm, points, range_);
}

DenseRows::DenseRows(Points points, const DenseRows& parent)
    : owned_(std::move(points)),
      points_(owned_),
      survey_(parent.survey_),
      on_grid_(points_.rows, points_.dim),
      squares_(points_.rows),
      range_(parent.range_) {
  active().quantize(points_, survey_.grid, on_grid_, 0, squares_.data());
}

void DenseRows::copy_row(Index row, std::span<double> out) const {
  rowflock::copy_row(points_, row, out);
}

Buffer<double> DenseRows::distances(const Centers& centers, std::span<const Label> labels) const {
  Buffer<double> squares(size());
  active().distances_to_own(points_, centers, labels.data(), squares.data());
  return squares;
}

void DenseRows::for_each_distances(const Centers& centers, const DistanceSink& visit) const {
  using kernels::table_block;
  constexpr Index chunk = 24;
  Matrix<double> blocks(ceil_div(centers.rows, table_block), table_block * dim(), 0.0);
  for (Index c = 0; c < centers.rows; ++c) {
    for (Index j = 0; j < dim(); ++j)
      blocks(c / table_block, j * table_block + c % table_block) = centers(c, j);
  }
  Matrix<double> table(chunk, blocks.rows * table_block);
  Matrix<double> rows(std::min(chunk, size()), dim());
  for (Index first = 0; first < size(); first += chunk) {
    rows.rows = std::min(chunk, size() - first);
    std::visit(
        [&](const auto* x) {
          std::copy_n(x + first * dim(), rows.rows * dim(), rows.values.data());
        },
        points_.data);
    active().distance_table(rows, blocks, table.values.data());
    for (Index i = 0; i < rows.rows; ++i) {
      visit(static_cast<Local>(first + i), table.row(i).first(centers.rows));
    }
  }
}

std::vector<CloserCenter> DenseRows::closer(const Centers& candidates,
                                            std::span<const double> squares) const {
  const kernels::Panel panel(kernels::GridRows(candidates, survey_.grid));
  const float margin = kernels::slack(on_grid_.rounding, panel.rounding);
  Buffer<std::int32_t> limits(size());
  for (Index i = 0; i < size(); ++i) {
    limits[i] = kernels::half_square_limit(std::sqrt(squares[i]) * survey_.grid.scale, margin);
  }
  std::vector<kernels::Match> matches;
  active().screen_within(on_grid_, iota(size()), limits.data(), panel, {0, panel.count}, matches);
  Buffer<double> exact(matches.size());
  active().distances(points_, candidates, matches, exact.data());

  std::vector<CloserCenter> approaches;
  approaches.reserve(matches.size());
  for (std::size_t i = 0; i < matches.size(); ++i) {
    const auto [row, candidate] = matches[i];
    if (exact[i] < squares[row]) approaches.push_back({row, candidate, exact[i]});
  }
  return approaches;
}

void DenseRows::accumulate(const double* weights, double unit, std::span<const Move> moves,
                           const FixedPoint& format, Matrix<double>& sums) const {
  active().accumulate(points_, weights, unit, moves, format, sums);
}

std::unique_ptr<Assigner> DenseRows::assigner(const Centers& start) const {
  if (dim() == 1) return std::make_unique<LineAssigner>(points_);
  return std::make_unique<YinyangAssigner>(points_, survey_.grid, on_grid_, start);
}

std::unique_ptr<Rows> DenseRows::gather(const Comm& comm, std::span<const Local> rows,
                                        const Partition* target) const {
  Points taken = take_rows(points_, rows);
  if (target != nullptr) {
    std::visit([&](auto& matrix) { move_rows(comm, matrix, *target); }, taken);
  } else if (comm.size() > 1) {
    taken = concatenate_rows(comm, taken);
  }
  return std::make_unique<DenseRows>(std::move(taken), *this);
}

}  // namespace rowflock::k_means
