#pragma once

#include "k_means/rows/rows.hpp"
#include "points/intake.hpp"
#include "points/stored_rows.hpp"
#include "points/survey.hpp"

namespace rowflock::k_means {

/// Sparse rows. Distances are screened as ‖x‖² − 2x·c + ‖c‖² in float32, with an error bound.
class SparseRows final : public Rows {
 public:
  /// Borrows `points`, or for `cosine` scales a copy of the values. Collective; throws InputError
  /// if they are malformed or a value is bad.
  SparseRows(const Comm& comm, DataView points, Metric metric, WorkspacePointer workspace);
  /// These own some of `parent`'s rows.
  SparseRows(SparsePoints points, const SparseRows& parent);
  SparseRows(SparsePointer source, const SparseRows& parent);

  Index size() const override { return points_.rows(); }
  Index dim() const override { return points_.dim(); }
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
  void for_each_nearest(const Comm& comm, const Centers& centers, Index count,
                        const DistanceSink& visit) const override;
  std::vector<CloserCenter> closer(const Centers& candidates,
                                   std::span<const double> squares) const override;
  void accumulate(const double* weights, double unit, std::span<const Move> moves,
                  const FixedPoint& format, Matrix<double>& sums) const override;
  std::unique_ptr<Assigner> assigner(const Comm& comm, const Centers& start) const override;
  std::unique_ptr<Rows> subset(const Comm& comm, std::span<const Local> rows) const override;
  std::unique_ptr<Rows> gather(const Comm& comm, std::span<const Local> rows) const override;

  /// Calls `visit(block, the row's place in it, row)` for every row.
  template <class Visit>
  void for_each_row(Visit visit) const;

 private:
  /// Calls `visit(block, the row's place in it, i)` for each item i, which has a row.
  template <class Item, class Visit>
  void for_each_of(std::span<const Item> items, Visit visit) const;
  void scale_to_unit_length(const Comm& comm);
  Buffer<double> distances_to(std::span<const double> point) const;

  WorkspacePointer workspace_;
  Workspace::Claim claim_;
  SparsePoints owned_;
  SparsePointer source_;
  DataView points_;
  Survey survey_;
  DynamicRange range_;
  Buffer<double> squares_;
};

}  // namespace rowflock::k_means
