#pragma once

#include "core/random.hpp"
#include "cut/parts.hpp"

namespace rowflock::cut {

/// Simulated annealing (Kirkpatrick, Gelatt and Vecchi) of all boundaries at once: each rank moves
/// its own vertices, uphill too, but ever more rarely. Parts may end a few vertices too heavy.
/// `heat` is the first temperature, in units of a vertex's degree over the root of its number of
/// edges. The sweeps pass about `work` entries. Collective.
void anneal(Parts& parts, double heat, Index work, Random random);

}  // namespace rowflock::cut
