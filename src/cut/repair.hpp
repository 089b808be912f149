#pragma once

#include "core/random.hpp"
#include "cut/parts.hpp"

// Moves that a partition needs, whatever they cost; the cheapest come first. All are collective.

namespace rowflock::cut {

/// Moves vertices out of overloaded parts, for as long as any fits elsewhere. Returns whether all
/// parts are then within their limits.
bool rebalance(Parts& parts);

/// Goes on where that is stuck, by forcing heavy vertices on parts that then shed lighter ones.
void repack(Parts& parts, Random random);

/// Gives each empty part a vertex. There must be as many vertices as parts.
void fill_empty_parts(Parts& parts);

}  // namespace rowflock::cut
