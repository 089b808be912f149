#pragma once

#include "k_means/rows/grid_cache.hpp"
#include "k_means/rows/rows.hpp"
#include "points/intake.hpp"
#include "points/stored_rows.hpp"
#include "points/survey.hpp"

namespace rowflock::k_means {

/// Dense rows. For cosine, they are scaled to unit length a few at a time, as they are used.
class DenseRows final : public Rows {
 public:
  /// Borrows `points`. Collective; throws InputError if their shape
  /// or a value is bad.
  DenseRows(const Comm& comm, DataView points, Metric metric, Upfront upfront,
            WorkspacePointer workspace = std::make_shared<Workspace>());
  /// Owns `source`, which holds some of `parent`'s rows, as they are stored.
  DenseRows(DensePointer source, Buffer<double> factors, const DenseRows& parent,
            WorkspacePointer workspace);

  Index size() const override { return source_->rows(); }
  Index dim() const override { return source_->dim(); }
  Workspace& workspace() const override { return *workspace_; }
  DynamicRange dynamic_range() const override { return range_; }
  Index row_bytes() const override { return survey_.row_bytes; }
  Index varying_columns() const override { return survey_.varying_columns; }
  std::span<const double> origin() const override { return survey_.grid.origin; }
  std::span<const double> squares_from_origin() const override { return squares_; }
  void copy_row(Index row, std::span<double> out) const override;
  Buffer<double> distances(const Centers& centers, std::span<const Label> labels) const override;
  void distances(const Centers& centers, std::span<const kernels::Match> matches,
                 double* squares) const override;
  void for_each_distances(Index first, const Centers& centers,
                          const DistanceSink& visit) const override;
  std::vector<CloserCenter> closer(const Centers& candidates,
                                   std::span<const double> squares) const override;
  void accumulate(const double* weights, double unit, std::span<const Move> moves,
                  const FixedPoint& format, Matrix<double>& sums) const override;
  std::unique_ptr<Assigner> assigner(const Comm& comm, const Centers& start) const override;
  std::unique_ptr<Rows> subset(const Comm& comm, std::span<const Local> rows) const override;
  std::unique_ptr<Rows> gather(const Comm& comm, std::span<const Local> rows) const override;
  const DenseRows* dense() const override { return this; }

  const Survey& survey() const { return survey_; }
  const DenseSource& source() const { return *source_; }
  /// All rows on one of the survey's grids. They are kept until the other is asked for.
  GridCache& on_grid(const kernels::Grid& grid) const;

  /// These rows, which may be put into `buffer`.
  PointsView block(Range rows, RowBuffer& buffer) const;
  PointsView block(std::span<const Local> rows, RowBuffer& buffer) const;

 private:
  void take_in(PointsView block, Range rows);
  double room_for_grid() const;
  Buffer<double> factors_of(std::span<const Local> rows) const;
  /// Calls `visit(block, its range)` for all rows, in blocks that stay in cache.
  template <class Visit>
  void for_each_block(Visit visit) const;
  /// Calls `visit(block, some items, the first's place)`, with the items' rows counted in that
  /// block.
  template <class Item, class Visit>
  void with_rows_of(std::span<const Item> items, Visit visit) const;

  WorkspacePointer workspace_;
  DensePointer source_;
  /// Of a sample's rows.
  Workspace::Claim claim_;
  bool is_sample_ = false;
  /// If they can be used where they lie.
  std::optional<PointsView> in_place_;
  /// What gives each row unit length, for cosine.
  Buffer<double> factors_;
  Survey survey_;
  mutable std::optional<GridCache> on_grid_;
  Buffer<double> squares_;
  DynamicRange range_;
};

}  // namespace rowflock::k_means
