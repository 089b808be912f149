#pragma once

#include "comm/sharers.hpp"
#include "k_means/assignment/center_search.hpp"
#include "k_means/assignment/row_sums.hpp"

namespace rowflock::k_means {

/// Hartigan's method on a short list of centres for each row. A row moves if that lowers the
/// inertia once both centres have followed it. In many dimensions, where each row holds its own
/// centre near, that goes far beyond Lloyd's rule. Rows decide in batches, by their global number,
/// so the result is the same on any ranks. Everything is collective.
class Hartigan {
 public:
  /// Lists each row's centres, and gives it the nearest. `labels` are good ones, or none on any
  /// rank.
  Hartigan(const Dataset& data, Centers centers, std::optional<std::span<const Label>> labels);

  /// Sweeps over the rows until few of them move.
  void settle(int most_sweeps);

  /// Gives up to `count` clusters' rows to others, where that costs least.
  void dissolve(Index count);

  /// A centre keeps its number, unless that is beyond the last one left.
  Fit conclude() &&;

 private:
  /// For each cluster, what it would cost to give its rows to others, and its heir: the second
  /// choice of the row that loses least, or k.
  struct Losses {
    std::vector<double> costs;
    std::vector<Label> heirs;
  };

  Losses losses_if_dissolved() const;
  /// Returns how many it has dissolved.
  Index dissolve_cheapest(Index count);
  /// What the loss gains if a cluster takes in this weight, which may be negative, at this squared
  /// distance from its mean.
  double change(Label cluster, double weight, double square) const;
  /// The squared distance to a cluster's centre, from that to its mean.
  double to_center(Label cluster, double square) const;
  /// Shows `visit(row, squares)` the squared distances to the means on a row's list, for every
  /// `stride`th row.
  template <class Visit>
  void for_each_list(Index first, Index stride, Visit visit) const;
  /// The place on the row's list, after its own, that it costs least to join; 0 if none is left.
  std::pair<Index, double> best_other(Local row, std::span<const double> squares) const;
  Move move_to(Local row, Index place);
  /// Makes the means follow. Returns how many rows moved on all ranks.
  Index apply(std::span<const Move> moves);

  const Dataset& data_;
  const DenseRows& rows_;
  const kernels::Grid* grid_ = nullptr;
  /// Half a squared distance on the grid.
  std::int32_t trusted_ = 0;
  GridCache* cache_ = nullptr;
  /// Each row's own cluster is first.
  Matrix<Label> lists_;
  std::optional<RowSums> sums_;
  std::vector<bool> is_dissolved_;
  std::vector<double> masses_;

  /// The ranks of a node write to the members after this together, and only in apply().
  Sharers sharers_;
  /// Where centres have unit length, these have `lengths_`.
  Centers means_;
  Buffer<double> lengths_;
  kernels::GridRows means_on_grid_;
};

}  // namespace rowflock::k_means
