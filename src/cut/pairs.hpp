#pragma once

#include "cut/parts.hpp"

namespace rowflock::cut {

/// Improves the boundary between each two parts that touch, on a band around it that one rank
/// gathers. Pairs that share no part are worked on at once, as in KaPPa (Holtgrewe, Sanders and
/// Schulz).  Returns false, and does nothing, if most of the graph is on a boundary. Collective.
bool refine_pairs(Parts& parts);

}  // namespace rowflock::cut
