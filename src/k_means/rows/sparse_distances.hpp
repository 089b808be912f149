#pragma once

#include "comm/sharers.hpp"
#include "k_means/rows/rows.hpp"

namespace rowflock::k_means {

/// The squared distances from sparse rows to centres that decide labels.
class SparseDistances {
 public:
  /// Up to this many columns, distances have the bits that the dense form of a row would give.
  /// Beyond it they are summed over the row's entries alone, in double.
  static constexpr Index dense_limit = 4096;

  explicit SparseDistances(const Centers& centers);

  double operator()(const SparseView& points, Index row, Index center) const;
  /// ‖c‖².
  double square_of(Index center) const { return squares_[center]; }

 private:
  const Centers& centers_;
  std::vector<double> squares_;
  mutable std::vector<double> dense_row_;
};

/// Fast estimates of the same, for a row and all centres at once.
class SparseScreen {
 public:
  /// Collective.
  SparseScreen(const Comm& comm, DynamicRange range, const Centers& centers);

  /// Goes on with as many other centres, in the same memory. Collective.
  void follow(const Centers& centers);

  /// Fills estimates(), and returns the most by which one can be wrong.
  double estimate(const SparseView& points, Index row);
  std::span<const double> estimates() const { return estimates_; }
  /// The centres that may be among the row's `count` nearest, ascending, until the next call.
  std::span<const Label> contenders(const SparseView& points, Index row, Index count);
  const SparseDistances& exact() const { return *exact_; }

 private:
  DynamicRange range_;
  Sharers sharers_;
  std::optional<SparseDistances> exact_;
  double longest_center_ = 0;
  /// Brings all values within float range.
  double scale_ = 1;
  Matrix<float> by_column_;
  std::vector<float> dots_;
  std::vector<double> estimates_;
  std::vector<double> least_;
  std::vector<Label> contenders_;
};

}  // namespace rowflock::k_means
