#pragma once

#include <optional>

#include "k_means/assignment/row_sums.hpp"

namespace rowflock::k_means {

/// ZX and the diagonal of ZZᵀ, exactly. If there is room, they are kept, and updated by the rows
/// that move. Otherwise the clusters that changed are summed afresh, a few at a time. Both give the
/// same bits.
class ClusterSums {
 public:
  /// Collective, as is all but apply().
  ClusterSums(const Dataset& data, Index k);

  /// Records local moves.
  void apply(std::span<const Move> moves);

  /// Takes in all ranks' recorded moves, and returns whether there were any. Only the clusters that
  /// changed are sent.
  bool allreduce();

  const std::vector<double>& masses() const { return masses_; }

  const Sharers& sharers() const { return sharers_; }

  /// The C step, C = (ZZᵀ)⁻¹ZX, on centres that are writable by sharers(). An empty cluster's
  /// centre stays. Returns ‖ΔC‖².
  double update(Centers& centers);

  /// The inertia after update(), from the sums alone. None if it is lost in their rounding.
  std::optional<double> loss() const;

  /// The mean of the columns' variances, once every row has a cluster.
  double mean_variance() const;

 private:
  /// Returns the centre's squared shift, and its gain.
  std::array<double, 2> move_center(std::span<double> mean, std::span<double> center) const;

  const Dataset& data_;
  RowSums sums_;
  bool are_kept_;
  Workspace::Claim claim_;
  Sharers sharers_;
  Matrix<double> changes_;
  Matrix<double> totals_;
  /// In place of those two.
  Buffer<Label> labels_;
  std::vector<double> masses_;
  std::vector<std::int32_t> touched_;
  std::vector<bool> outdated_;
  /// By how much each centre serves its rows better than the origin does, for each unit of mass.
  std::vector<double> gains_;
};

/// The mean of the columns' variances. Collective.
double mean_variance(const Dataset& data);

/// The clusters that the labels give, with their means as centres. Collective.
Fit fit_of_labels(const Dataset& data, Buffer<Label> labels, Label k);

/// The moves that give rows these clusters.
Buffer<Move> joining(std::span<const Label> labels);

}  // namespace rowflock::k_means
