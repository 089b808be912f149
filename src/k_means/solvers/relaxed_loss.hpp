#pragma once

#include "k_means/assignment/cluster_sums.hpp"

namespace rowflock::k_means {

/// The relaxed loss F(Z, C) = Σⱼ wⱼ Σᵢ Zᵢⱼ‖xⱼ − cᵢ‖², which is ‖X − ZᵀC‖² on every one-hot Z.
class RelaxedLoss {
 public:
  /// Entries of Z are multiples of this, which keeps their weighted sums exact.
  static constexpr double share_unit = 0x1p-24;

  RelaxedLoss(const Dataset& data, Index k);

  /// Evaluates F at `memberships` (this rank's rows of Zᵀ) and `centers`. On the way it shows
  /// `visit` each row's gradient for its column of Z, over its weight; `visit` may change that
  /// row of `memberships` before it is counted. Collective.
  double evaluate(const Matrix<float>& memberships, const Centers& centers,
                  const DistanceSink& visit);

  /// The gradient for C at the point last evaluated, 2(diag(Zw)·C − Z·diag(w)·X).
  Centers center_gradient(const Centers& centers) const;
  /// Zw, which is half the curvature along each centre.
  std::vector<double> masses() const { return sums_.masses(); }
  double mean_variance() const { return sums_.mean_variance(); }

 private:
  const Dataset& data_;
  ClusterSums sums_;
};

}  // namespace rowflock::k_means
