#pragma once

#include "comm/sharers.hpp"
#include "k_means/rows/dataset.hpp"

namespace rowflock::k_means {

/// Sums of weighted rows, and of their weights, that do not depend on the order of the rows. A sum
/// is width() doubles: the limbs of a FixedPoint for each column.
class RowSums {
 public:
  /// `shares` spans the fractions in which rows may belong to clusters. Digits of the rows' values
  /// below `finest` may be rounded away.
  explicit RowSums(const Dataset& data, DynamicRange shares = {1, 1}, double finest = 0);

  Index width() const { return format_.limbs() * kernels::limb_stride(dim_); }

  /// Moves whole rows, or the given share of each, between the rows of `sums`.
  void apply(std::span<const Move> moves, std::span<const double> shares,
             Matrix<double>& sums) const;

  /// The clusters that any rank's moves touch, ascending. Collective.
  std::vector<Label> touched(std::span<const Move> moves, Index k) const;

  /// Shows `visit(some, sums)` what all ranks' moves add to each of `clusters`, which ascend, and
  /// are some of k. They meet in MPI_Allreduce a few clusters at a time, so no rank holds the sums
  /// of all. Collective.
  using Visit = std::function<void(std::span<const Label> some, const Matrix<double>& sums)>;
  void allreduce(std::span<const Move> moves, std::span<const double> shares,
                 std::span<const Label> clusters, Index k, const Visit& visit) const;

  /// The same, to change the centres of `clusters`: `change(cluster, mass, mean, centre)` is called
  /// on one of the ranks that share them.
  using Change = std::function<void(Label, double, std::span<double>, std::span<double>)>;
  void update_centers(std::span<const Move> moves, std::span<const double> shares,
                      std::span<const Label> clusters, Centers& centers,
                      const Change& change) const;

  /// The same in place, for centres that are writable by `sharers`.
  void update_centers(const Sharers& sharers, std::span<const Move> moves,
                      std::span<const double> shares, std::span<const Label> clusters,
                      Centers& centers, const Change& change) const;

  /// What mass() would give for the sum of each cluster's rows. Collective.
  std::vector<double> masses(std::span<const Label> labels, Index k) const;

  double mass(std::span<const double> sum) const {
    return format_.value(&sum[dim_], kernels::limb_stride(dim_)) / unit_;
  }
  void add_columns(std::span<const double> sum, std::span<double> to) const;
  /// Zeros, if it has no mass.
  void find_mean(std::span<const double> sum, std::span<double> mean) const;

 private:
  const Dataset& data_;
  Index dim_;
  /// Weights are summed times this power of two, so that they fit the same limbs as the values.
  double unit_;
  FixedPoint format_;
  mutable std::vector<double> weights_;
};

}  // namespace rowflock::k_means
