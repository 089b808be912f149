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
struct Digits {
  /// No magnitude exceeds this.
  double largest = 0;
  /// No number has a non-zero digit below this.
  double finest = std::numeric_limits<double>::infinity();

  /// The digits of products of one number from each set.
  Digits operator*(const Digits& other) const {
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

  FixedPoint(Digits digits, Index terms) {
    const int width = 52 - static_cast<int>(std::bit_width(static_cast<std::uint64_t>(terms) | 1U));
    const int top = digits.largest > 0 ? std::ilogb(digits.largest) + 1 : 0;
    const int bottom = std::clamp(std::ilogb(digits.finest), top - max_bits, top - 1);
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
    for (const double shift : shifters_) {
      const double piece = (value + shift) - shift;
      value -= piece;
      *sum += piece;
      sum += stride;
    }
  }

  double value(const double* sum, Index stride = 1) const {
    double total = 0;
    for (int limb = 0; limb < limbs(); ++limb) total += sum[limb * stride];
    return total;
  }

 private:
  std::vector<double> shifters_;
};

}  // namespace rowflock
