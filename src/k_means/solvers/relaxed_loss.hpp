#pragma once

#include "k_means/assignment/row_sums.hpp"

namespace rowflock::k_means {

/// The relaxed loss F(Z, C) = Σⱼ wⱼ Σᵢ Zᵢⱼ‖xⱼ − cᵢ‖², which is ‖X − ZᵀC‖² on every one-hot Z.
/// Z has entries for a few clusters of each row. Rows with only one are summed once, and cost
/// nothing after that. Everything is collective.
class RelaxedLoss {
 public:
  /// Entries of Z are multiples of this, which keeps their weighted sums exact.
  static constexpr double share_unit = 0x1p-24;

  /// `z` must outlive it, and keep its clusters. `squares` are each row's squared distance to the
  /// first of those.
  RelaxedLoss(const Dataset& data, Memberships& z, const Centers& centers,
              std::span<const double> squares);

  /// Sees the clusters of a row that has several, its gradient for their shares, over its weight,
  /// and the shares, which it may change.
  using ShareStep = std::function<void(std::span<const double> gradient, std::span<float> shares)>;
  /// Sees a centre with its gradient, and half its curvature Zw, on one of the ranks that share the
  /// centres.
  using CenterStep = std::function<void(Label cluster, std::span<const double> gradient,
                                        double mass, std::span<double> center)>;

  /// Lets Z take a step, and then C. Returns F between the two.
  double step(Centers& centers, const ShareStep& step_shares, const CenterStep& step_center);

 private:
  double step_rows(const Centers& centers, const ShareStep& step_shares);

  const Dataset& data_;
  Memberships& z_;
  RowSums sums_;
  Buffer<Label> all_clusters_;
  /// The entries of the rows that have several, and where each such row's begin.
  std::vector<kernels::Match> entries_;
  std::vector<Index> starts_;
  std::vector<Move> moves_;
  std::vector<double> shares_;

  /// The other rows: their mean and weight in each cluster, and their cost at the first centres.
  Centers fixed_means_;
  std::vector<double> fixed_masses_;
  double fixed_cost_;
  /// For each cluster, the squared distance from that mean to the first centre, and to the latest.
  Buffer<double> first_offsets_;
  Buffer<double> offsets_;
};

}  // namespace rowflock::k_means
