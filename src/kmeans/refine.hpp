#pragma once

#include "core/random.hpp"
#include "kmeans/lloyd.hpp"

namespace rowflock::clustering {

/// Relocates badly placed centres until that stops paying. Each "breath" splits the costliest
/// clusters, lets the centres settle, merges as many of the cheapest pairs, and is kept if the
/// inertia fell. A centre that is not merged away keeps its number. Collective.
///
/// Large data are refined on a sample of up to `rows_per_center`·k rows, drawn by `guide` (which
/// may be null): where the centres belong shows in that as well as in all rows.
Centers refine(const Dataset& data, Centers centers, const Fit* guide, Index rows_per_center,
               Stop stop, Random random);

}  // namespace rowflock::clustering
