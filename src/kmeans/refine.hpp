#pragma once

#include "core/random.hpp"
#include "kmeans/lloyd.hpp"

namespace rowflock::clustering {

/// Relocates badly placed centres until that stops paying. Each "breath" splits the costliest
/// clusters, lets the centres settle, merges as many of the cheapest pairs, and is kept if the
/// inertia fell. A centre that is not merged away keeps its number. Collective.
Centers refine(const Dataset& data, Centers centers, Stop stop, Random random);

}  // namespace rowflock::clustering
