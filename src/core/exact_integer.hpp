#pragma once

#include <cmath>
#include <optional>

#include "rowflock/buffer.hpp"

namespace rowflock {

/// Unset if the value has a fraction, or is so large that it may have been rounded.
inline std::optional<Index> exact_integer(double value, double first_inexact = 0x1p53) {
  if (value != std::floor(value) || std::abs(value) >= first_inexact) return std::nullopt;
  return static_cast<Index>(value);
}

}  // namespace rowflock
