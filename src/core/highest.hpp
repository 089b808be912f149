#pragma once

#include <algorithm>

#include "core/rows.hpp"

namespace rowflock {

/// The positions of the highest positive values, up to `count`, the highest first.
inline Buffer<Index> highest(std::span<const double> values, Index count) {
  Buffer<Index> order = iota<Index>(std::ssize(values));
  std::erase_if(order, [&](Index j) { return !(values[j] > 0); });
  const auto end = order.begin() + std::min(count, std::ssize(order));
  std::ranges::partial_sort(order, end, {}, [&](Index j) { return std::pair(-values[j], j); });
  order.erase(end, order.end());
  return order;
}

}  // namespace rowflock
