#pragma once

#include "core/random.hpp"
#include "cut/parts.hpp"

namespace rowflock::cut {

/// Meets the limits where no vertex of an overloaded part fits elsewhere: by swaps, by forcing
/// vertices on parts that then shed others, and at last by packing whole parts afresh. Packing is
/// NP-hard, so it may fail; the overload is then the least that it passed. Collective.
void repack(Parts& parts, Random random);

}  // namespace rowflock::cut
