#pragma once

#include "kernels/grid.hpp"
#include "points/workspace.hpp"

namespace rowflock::k_means {

class DenseRows;

/// Dense rows on a grid. As many as there is room for are held. The others are rounded again when
/// they are needed, or come from a scratch file if that spares reading a larger one.
class GridCache {
 public:
  /// A scratch file keeps the rows apart by their remainders of this, as Hartigan's batches do.
  static constexpr Index interleaving = 4;

  /// Takes up to `room` bytes. The arguments must outlive it.
  GridCache(const DenseRows& rows, const kernels::Grid& grid, double room);

  /// The bytes that a row takes.
  static Index row_bytes(const kernels::Grid& grid);

  const kernels::Grid& grid() const { return grid_; }
  /// Whether take_in() wants any of the rows from this one on.
  bool wants(Index row) const { return row < held_.count || spool_; }
  /// To be called for all blocks, in order.
  void take_in(PointsView block, Range rows);

  /// Rows on the grid, among them those `needed`, which ascend and lie within `range`. They are
  /// valid until the next call.
  const kernels::GridRows& covering(Range range, std::span<const Local> needed);

 private:
  Index place_in_spool(Index row) const;
  /// Calls `visit(first row, count)` for the rows of each remainder.
  template <class Visit>
  static void for_each_strand(Range rows, Visit visit);
  void spool(PointsView block, Range rows);
  void unspool(Range range, std::span<const Local> needed);
  void round_again(std::span<const Local> needed);

  const DenseRows& rows_;
  const kernels::Grid& grid_;
  Workspace::Claim claim_;
  kernels::GridRows held_;
  std::shared_ptr<Scratch> spool_;
  kernels::GridRows window_;
  kernels::GridRows piece_;
  Buffer<kernels::Word> records_;
  RowBuffer buffer_;
};

}  // namespace rowflock::k_means
