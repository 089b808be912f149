#pragma once

#include <algorithm>
#include <cmath>
#include <span>

namespace rowflock {

/// The value that so large a fraction of the others lie below. It reorders them.
inline double quantile(std::span<double> values, double fraction) {
  const auto place = values.begin() + std::lround(fraction * (std::ssize(values) - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

}  // namespace rowflock
