#pragma once

#include "cut/parts.hpp"

// Moves that a partition needs, whatever they cost; the cheapest come first. All are collective.

namespace rowflock::cut {

/// Moves vertices out of overloaded parts, for as long as any fits elsewhere. Returns whether all
/// parts are then within their limits.
bool rebalance(Parts& parts);

/// Gives each empty part a vertex. There must be as many vertices as parts.
void fill_empty_parts(Parts& parts);

}  // namespace rowflock::cut
