#include "k_means/rows/dense_rows.hpp"

#include <cmath>
#include <utility>

#include "comm/repartition.hpp"
#include "core/rows.hpp"
#include "k_means/assignment/line_assigner.hpp"
#include "k_means/assignment/yinyang_assigner.hpp"
#include "kernels/neighbor_search.hpp"
#include "points/stored_rows.hpp"
#include "points/survey.hpp"
#include "points/views.hpp"

namespace rowflock::k_means {

using kernels::active;

template <class Visit>
void DenseRows::for_each_block(Visit visit) const {
  RowBuffer buffer;
  for_each_piece({0, size()}, cached_rows(dim()),
                 [&](Range rows) { visit(block(rows, buffer), rows); });
}

template <class Item, class Visit>
void DenseRows::with_rows_of(std::span<const Item> items, Visit visit) const {
  if (in_place_ && factors_.empty()) return visit(*in_place_, items, 0);
  RowBuffer buffer;
  std::vector<Local> rows;
  std::vector<Item> some;
  for_each_piece({0, std::ssize(items)}, cached_rows(dim()), [&](Range piece) {
    rows.clear();
    some.assign(items.begin() + piece.begin, items.begin() + piece.end);
    for (Item& item : some) {
      if (rows.empty() || rows.back() != item.row) rows.push_back(item.row);
      item.row = static_cast<Local>(rows.size() - 1);
    }
    visit(block(rows, buffer), some, piece.begin);
  });
}

DenseRows::DenseRows(const Comm& comm, DataView points, Metric metric, Upfront upfront,
                     WorkspacePointer workspace)
    : workspace_(std::move(workspace)),
      source_(points.source() != nullptr
                  ? DensePointer(DensePointer(), std::get<const DenseSource*>(points.view))
                  : borrow_rows(rowflock::dense(points))),
      in_place_(in_place(points)),
      survey_(rowflock::survey(comm, points, metric)) {
  comm.agree([&] {
    if (upfront == Upfront::grid) on_grid_.emplace(*this, survey_.grid, room_for_grid());
    squares_.resize(size());
  });
  Checked checked =
      check_rows(comm, points, metric, [&](PointsView block, Range rows) { take_in(block, rows); });
  factors_ = std::move(checked.factors);
  range_ = checked.range;
}

DenseRows::DenseRows(DensePointer source, Buffer<double> factors, const DenseRows& parent,
                     WorkspacePointer workspace)
    : workspace_(std::move(workspace)),
      source_(std::move(source)),
      claim_(*workspace_,
             source_->is_streamed() ? 0 : static_cast<double>(size() * source_->row_bytes())),
      is_sample_(true),
      in_place_(in_place(*source_)),
      factors_(std::move(factors)),
      survey_(parent.survey_),
      squares_(size()),
      range_(parent.range_) {
  for_each_block([&](PointsView block, Range rows) { take_in(block, rows); });
}

void DenseRows::take_in(PointsView block, Range rows) {
  active().distances_to_point(block, survey_.grid.origin.data(), &squares_[rows.begin]);
  if (on_grid_) on_grid_->take_in(block, rows);
}

double DenseRows::room_for_grid() const {
  return is_sample_ ? workspace_->spare() : workspace_->spare_beside_samples();
}

Buffer<double> DenseRows::factors_of(std::span<const Local> rows) const {
  return factors_.empty() ? Buffer<double>() : take_rows(factors_.data(), 1, rows).values;
}

PointsView DenseRows::block(Range rows, RowBuffer& buffer) const {
  const PointsView stored = in_place_ ? slice(*in_place_, rows)
                                      : rowflock::dense(workspace_->read(*source_, rows, buffer));
  if (factors_.empty()) return stored;
  active().scale_rows(stored, iota(rows.size()), &factors_[rows.begin], buffer.dense);
  return buffer.dense;
}

PointsView DenseRows::block(std::span<const Local> rows, RowBuffer& buffer) const {
  if (in_place_ && !factors_.empty()) {
    active().scale_rows(*in_place_, rows, factors_.data(), buffer.dense);
    return buffer.dense;
  }
  const PointsView stored = rowflock::dense(workspace_->read(*source_, rows, buffer));
  if (!factors_.empty())
    active().scale_rows(stored, iota(stored.rows), factors_of(rows).data(), buffer.dense);
  return buffer.dense;
}

GridCache& DenseRows::on_grid(const kernels::Grid& grid) const {
  if (on_grid_ && on_grid_->grid().has_bytes == grid.has_bytes) return *on_grid_;
  on_grid_.reset();
  GridCache& cache = on_grid_.emplace(*this, grid, room_for_grid());
  RowBuffer buffer;
  for_each_piece({0, size()}, cached_rows(dim()), [&](Range rows) {
    if (cache.wants(rows.begin)) cache.take_in(block(rows, buffer), rows);
  });
  return cache;
}

void DenseRows::copy_row(Index row, std::span<double> out) const {
  RowBuffer buffer;
  rowflock::copy_row(block(Range{row, row + 1}, buffer), 0, out);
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

void DenseRows::for_each_distances(Index first, const Centers& centers,
                                   const DistanceSink& visit) const {
  using kernels::table_block;
  constexpr Index chunk = 24;
  Matrix<double> blocks(ceil_div(centers.rows, table_block), table_block * dim(), 0.0);
  for (Index c = 0; c < centers.rows; ++c) {
    for (Index j = 0; j < dim(); ++j)
      blocks(c / table_block, j * table_block + c % table_block) = centers(c, j);
  }
  Matrix<double> table(chunk, blocks.rows * table_block);
  Matrix<double> rows(std::min(chunk, size()), dim());
  RowBuffer buffer;
  for (; first < size(); first += chunk) {
    rows.rows = std::min(chunk, size() - first);
    std::visit([&](const auto* x) { std::copy_n(x, rows.rows * dim(), rows.values.data()); },
               block(Range{first, first + rows.rows}, buffer).data);
    active().distance_table(rows, blocks, table.values.data());
    for (Index i = 0; i < rows.rows; ++i) {
      visit(static_cast<Local>(first + i), table.row(i).first(centers.rows));
    }
  }
}

std::vector<CloserCenter> DenseRows::closer(const Centers& candidates,
                                            std::span<const double> squares) const {
  const kernels::Panel panel(kernels::GridRows(candidates, survey_.grid));
  const Buffer<Local> all = iota(size());
  const kernels::GridRows& rounded = on_grid(survey_.grid).covering({0, size()}, all);
  const std::vector<kernels::Match> matches =
      kernels::possibly_within(rounded, all, squares, survey_.grid.scale, panel);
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
  if (dim() == 1 && !comm.any(!in_place_ || !factors_.empty()))
    return std::make_unique<LineAssigner>(*in_place_);
  return std::make_unique<YinyangAssigner>(comm, *this, start);
}

std::unique_ptr<Rows> DenseRows::subset(const Comm& comm, std::span<const Local> rows) const {
  // Samples favour costly rows, which in sorted data lie on few ranks.
  const Partition even = evened(comm, std::ssize(rows));
  const Range wanted = even.of(comm.rank());
  const bool fits =
      static_cast<double>(wanted.size() * source_->row_bytes()) <= workspace_->spare();
  std::optional<DenseWriter> writer;
  comm.agree([&] {
    writer.emplace(RowShape{wanted.size(), dim(), source_->element()},
                   fits ? nullptr : workspace_->scratch());
  });
  copy_rows(comm, *only_rows(source_, rows), wanted, *writer);
  Buffer<double> factors = factors_of(rows);
  if (comm.any(!factors.empty())) move_rows(comm, factors, even);
  const bool all_hold_points = !comm.any(!writer->holds_points());
  std::unique_ptr<Rows> sample;
  comm.agree([&] {
    DensePointer source;
    if (all_hold_points && !factors.empty()) {
      // A sample is read many times, and can be scaled once where that takes no more room.
      Points unit = std::move(*writer).points();
      active().scale_rows(unit, iota(wanted.size()), std::exchange(factors, {}).data(), unit);
      source = as_source(std::move(unit));
    } else {
      source = std::move(*writer).source();
    }
    sample = std::make_unique<DenseRows>(std::move(source), std::move(factors), *this, workspace_);
  });
  return sample;
}

std::unique_ptr<Rows> DenseRows::gather(const Comm& comm, std::span<const Local> rows) const {
  RowBuffer buffer;
  return std::make_unique<DenseRows>(as_source(concatenate_rows(comm, block(rows, buffer))),
                                     Buffer<double>(), *this, std::make_shared<Workspace>());
}

}  // namespace rowflock::k_means
