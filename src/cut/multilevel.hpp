#pragma once

#include "cut/levels.hpp"

namespace rowflock::cut {

/// Divides a coarse level in several ways, and refines those on each finer one, where ever fewer
/// of them stay in the race. `given` joins them on the finest, unless it is null. Returns the best
/// labels, of own vertices and ghosts. Collective.
Buffer<Label> through_levels(Levels& levels, const Buffer<Label>* given, Random random);

/// Refines the finest level once more: by flows where they apply, and otherwise by annealing.
void refine_again(Parts& parts, Random random);

}  // namespace rowflock::cut
