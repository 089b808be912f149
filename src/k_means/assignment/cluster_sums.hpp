#pragma once

#include <optional>

#include "k_means/rows/dataset.hpp"

namespace rowflock::k_means {

/// ZX and the diagonal of ZZᵀ, held exactly, and updated by the rows that move.
class ClusterSums {
 public:
  /// `shares` spans the fractions in which rows may belong to clusters.
  ClusterSums(const Dataset& data, Index k, DynamicRange shares = {1, 1});

  /// Records local moves: of whole rows, or of the given share of each.
  void apply(std::span<const Move> moves, std::span<const double> shares = {});

  /// Gives local rows, which had none, these clusters.
  void apply(std::span<const Label> labels);

  void clear();

  /// Adds all ranks' recorded moves to the totals, and returns whether there were any. Only the
  /// clusters that changed are sent. Collective.
  bool allreduce();

  double mass(Index cluster) const;
  std::vector<double> masses() const;

  /// The C step, C = (ZZᵀ)⁻¹ZX; an empty cluster's centre stays. Returns ‖ΔC‖².
  double update(Centers& centers);

  /// The inertia after update(), from the sums alone. None if it is lost in their rounding.
  std::optional<double> loss() const;

  /// The mean of the columns' variances, once every row has a cluster.
  double mean_variance() const;

  /// Adds the cluster's row of ZX to `to`.
  void add_sum(Index cluster, std::span<double> to) const;

 private:
  const Dataset& data_;
  /// Weights are summed times this power of two, so that they fit the same limbs as the values.
  double unit_;
  FixedPoint format_;
  Matrix<double> changes_;
  Matrix<double> totals_;
  std::vector<std::int32_t> touched_;
  std::vector<bool> outdated_;
  /// By how much each centre serves its rows better than the origin does, for each unit of mass.
  std::vector<double> gains_;
  std::vector<double> move_weights_;
};

}  // namespace rowflock::k_means
