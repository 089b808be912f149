#pragma once

#include <type_traits>

#include "rowflock/buffer.hpp"

namespace rowflock {

/// Calls `visit(width)` with a constant where the block is narrow, so that its loops unroll.
template <class Visit>
void with_width(Index width, Visit visit) {
  if (width == 1) return visit(std::integral_constant<Index, 1>());
  if (width == 2) return visit(std::integral_constant<Index, 2>());
  if (width == 4) return visit(std::integral_constant<Index, 4>());
  if (width == 16) return visit(std::integral_constant<Index, 16>());
  visit(width);
}

}  // namespace rowflock
