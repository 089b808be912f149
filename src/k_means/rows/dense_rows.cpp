#include "k_means/rows/dense_rows.hpp"

#include <cmath>
#include <utility>

#include "comm/exchange.hpp"
#include "core/rows.hpp"
#include "k_means/assignment/line_assigner.hpp"
#include "k_means/assignment/yinyang_assigner.hpp"

namespace rowflock::k_means {

using kernels::active;

template <class Visit>
void DenseRows::for_each_block(Visit visit) const {
  Points scratch;
  for_each_piece({0, size()}, cached_rows(dim()),
                 [&](Range rows) { visit(block(rows, scratch), rows); });
}

template <class Item, class Visit>
void DenseRows::with_rows_of(std::span<const Item> items, Visit visit) const {
  if (factors_.empty()) return visit(points_, items, 0);
  Points scratch;
  std::vector<Local> rows;
  std::vector<Item> some;
  for_each_piece({0, std::ssize(items)}, cached_rows(dim()), [&](Range piece) {
    rows.clear();
    some.assign(items.begin() + piece.begin, items.begin() + piece.end);
    for (Item& item : some) {
      if (rows.empty() || rows.back() != item.row) rows.push_back(item.row);
      item.row = static_cast<Local>(rows.size() - 1);
    }
    active().scale_rows(points_, rows, factors_.data(), scratch);
    visit(scratch, some, piece.begin);
  });
}

DenseRows::DenseRows(const Comm& comm, PointsView points, Metric metric, Upfront upfront)
    : points_(points), survey_(rowflock::survey(comm, points, metric)) {
  comm.agree([&] {
    if (upfront == Upfront::grid) on_grid_.emplace(points.rows, survey_.grid);
    squares_.resize(points.rows);
  });
  Checked checked =
      check_rows(comm, points, metric, [&](PointsView block, Range rows) { take_in(block, rows); });
  factors_ = std::move(checked.factors);
  range_ = checked.range;
}

DenseRows::DenseRows(Points points, const DenseRows& parent)
    : owned_(std::move(points)),
      points_(owned_),
      survey_(parent.survey_),
      on_grid_(std::in_place, points_.rows, survey_.grid),
      squares_(points_.rows),
      range_(parent.range_) {
  for_each_block([&](PointsView block, Range rows) { take_in(block, rows); });
}

void DenseRows::take_in(PointsView block, Range rows) {
  active().distances_to_point(block, survey_.grid.origin.data(), &squares_[rows.begin]);
  if (on_grid_) on_grid_->put(block, survey_.grid, rows.begin);
}

PointsView DenseRows::block(Range rows, Points& scratch) const {
  if (factors_.empty()) return slice(points_, rows);
  active().scale_rows(slice(points_, rows), iota(rows.size()), &factors_[rows.begin], scratch);
  return scratch;
}

const kernels::GridRows& DenseRows::on_grid(const kernels::Grid& grid) const {
  if (on_grid_ && on_grid_->has_bytes == grid.has_bytes) return *on_grid_;
  on_grid_.emplace(size(), grid);
  for_each_block([&](PointsView block, Range rows) { on_grid_->put(block, grid, rows.begin); });
  return *on_grid_;
}

void DenseRows::copy_row(Index row, std::span<double> out) const {
  Points scratch;
  rowflock::copy_row(block({row, row + 1}, scratch), 0, out);
}

Buffer<double> DenseRows::distances(const Centers& centers, std::span<const Label> labels) const {
  Buffer<double> squares(size());
  for_each_block([&](PointsView block, Range rows) {
    active().distances_to_own(block, centers, &labels[rows.begin], &squares[rows.begin]);
  });
  return squares;
}

void DenseRows::distances(const Centers& centers, std::span<const kernels::Match> matches,
                          double* squares) const {
  with_rows_of(matches, [&](PointsView block, std::span<const kernels::Match> some, Index first) {
    active().distances(block, centers, some, squares + first);
  });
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
  Points scratch;
  for (Index first = 0; first < size(); first += chunk) {
    rows.rows = std::min(chunk, size() - first);
    std::visit([&](const auto* x) { std::copy_n(x, rows.rows * dim(), rows.values.data()); },
               block({first, first + rows.rows}, scratch).data);
    active().distance_table(rows, blocks, table.values.data());
    for (Index i = 0; i < rows.rows; ++i) {
      visit(static_cast<Local>(first + i), table.row(i).first(centers.rows));
    }
  }
}

std::vector<CloserCenter> DenseRows::closer(const Centers& candidates,
                                            std::span<const double> squares) const {
  const kernels::Panel panel(kernels::GridRows(candidates, survey_.grid));
  const float margin = kernels::slack(on_grid(survey_.grid).rounding, panel.rounding);
  Buffer<std::int32_t> limits(size());
  for (Index i = 0; i < size(); ++i) {
    limits[i] = kernels::half_square_limit(std::sqrt(squares[i]) * survey_.grid.scale, margin);
  }
  std::vector<kernels::Hit> hits;
  active().screen_within(on_grid(survey_.grid), iota(size()), limits.data(), panel,
                         {0, panel.count}, hits);
  std::vector<kernels::Match> matches(hits.size());
  std::ranges::transform(hits, matches.begin(), &kernels::Hit::match);
  Buffer<double> exact(matches.size());
  distances(candidates, matches, exact.data());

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
  with_rows_of(moves, [&](PointsView block, std::span<const Move> some, Index first) {
    active().accumulate(block, weights != nullptr ? weights + first : nullptr, unit, some, format,
                        sums);
  });
}

std::unique_ptr<Assigner> DenseRows::assigner(const Comm& comm, const Centers& start) const {
  if (dim() == 1 && factors_.empty()) return std::make_unique<LineAssigner>(points_);
  return std::make_unique<YinyangAssigner>(comm, *this, start);
}

std::unique_ptr<Rows> DenseRows::gather(const Comm& comm, std::span<const Local> rows,
                                        const Partition* target) const {
  Points taken;
  if (factors_.empty()) {
    taken = take_rows(points_, rows);
  } else {
    active().scale_rows(points_, rows, factors_.data(), taken);
  }
  if (target != nullptr) {
    std::visit([&](auto& matrix) { move_rows(comm, matrix, *target); }, taken);
  } else if (comm.size() > 1) {
    taken = concatenate_rows(comm, taken);
  }
  return std::make_unique<DenseRows>(std::move(taken), *this);
}

}  // namespace rowflock::k_means
