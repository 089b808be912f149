#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "core/partition.hpp"

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || \
    __FINITE_MATH_ONLY__
#error \
    "rowflock cannot be built with -ffast-math or -Ofast: they break its exact sums and its checks for NaN"
#endif

namespace rowflock {

/// The binary digits that a set of numbers occupies.
struct DynamicRange {
  /// No magnitude exceeds this.
  double largest = 0;
  /// No number has a non-zero digit below this.
  double finest = std::numeric_limits<double>::infinity();

  void take_in(const DynamicRange& other) {
    largest = std::max(largest, other.largest);
    finest = std::min(finest, other.finest);
  }

  /// That of products of one number from each set.
  DynamicRange operator*(const DynamicRange& other) const {
    return {largest * other.largest, finest * other.finest};
  }
};

/// Cuts numbers into limbs: doubles that are multiples of a fixed unit, and short enough that
/// `terms` of them add without rounding. Such sums do not depend on order, so MPI_SUM gives the
/// same bits on any number of ranks, and a term can be taken out again exactly.
class FixedPoint {
 public:
  /// Digits further than this below the largest are rounded away, in the same way on every rank.
  static constexpr int max_bits = 256;

  FixedPoint(DynamicRange range, Index terms) {
    const int width = 52 - std::bit_width(static_cast<std::uint64_t>(terms) | 1U);
    const int top = range.largest > 0 ? std::ilogb(range.largest) + 1 : 0;
    const int bottom = std::clamp(std::ilogb(range.finest), top - max_bits, top - 1);
    for (int unit = top; unit > bottom;) {
      unit -= width;
      shifters_.push_back(std::ldexp(1.5, std::max(unit, -1074) + 52));
    }
  }

  int limbs() const { return static_cast<int>(shifters_.size()); }

  /// (x + shifter) − shifter rounds x to a limb's unit. Highest limb first.
  std::span<const double> shifters() const { return shifters_; }

  /// Adds `value` to the sum whose limbs lie `stride` apart.
  void add(double value, double* sum, Index stride = 1) const {
    for (int limb = 0; limb < limbs(); ++limb)
      sum[limb * stride] += cut_limb(value, shifters_[limb]);
  }

  /// Adds each value to the sum in its own column of `sums`, whose rows are the limbs. This form
  /// vectorises. It uses up the values.
  void add_each(std::span<double> values, double* sums) const {
    for (const double shifter : shifters_) {
#pragma omp simd
      for (std::size_t i = 0; i < values.size(); ++i) sums[i] += cut_limb(values[i], shifter);
      sums += values.size();
    }
  }

  double value(const double* sum, Index stride = 1) const {
    double total = 0;
    for (int limb = 0; limb < limbs(); ++limb) total += sum[limb * stride];
    return total;
  }

 private:
  static double cut_limb(double& rest, double shifter) {
    const double limb = (rest + shifter) - shifter;
    rest -= limb;
    return limb;
  }

  std::vector<double> shifters_;
};

}  // namespace rowflock
