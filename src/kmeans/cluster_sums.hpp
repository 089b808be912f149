#pragma once

#include "kmeans/dataset.hpp"

namespace rowflock::clustering {

/// ZX and the diagonal of ZZᵀ, held exactly, and updated by the rows that move.
class ClusterSums {
 public:
  ClusterSums(const Dataset& data, Index k);

  /// Records local moves.
  void apply(std::span<const Move> moves);

  /// Adds all ranks' recorded moves to the totals, and returns whether there were any. Only the
  /// clusters that changed are sent. Collective.
  bool allreduce();

  double mass(Index cluster) const;
  std::vector<double> masses() const;

  /// The C step, C = (ZZᵀ)⁻¹ZX; an empty cluster's centre stays. Returns ‖ΔC‖².
  double update(Centers& centers);

  /// The mean of the columns' variances, once every row has a cluster.
  double mean_variance() const;

 private:
  void add_sum(Index cluster, std::span<double> to) const;

  const Dataset& data_;
  /// Weights are summed times this power of two, so that they fit the same limbs as the values.
  double unit_;
  FixedPoint format_;
  Matrix<double> changes_;
  Matrix<double> totals_;
  std::vector<std::int32_t> touched_;
  std::vector<bool> outdated_;
};

}  // namespace rowflock::clustering
