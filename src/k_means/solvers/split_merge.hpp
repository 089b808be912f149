#pragma once

#include "core/random.hpp"
#include "k_means/solvers/iterate.hpp"

namespace rowflock::k_means {

/// Relocates badly placed centres until that stops paying, after Fritzke's "breathing k-means".
/// Each trial splits the costliest clusters, lets the centres settle, merges as many of the
/// cheapest pairs, and is kept if the inertia fell. A centre that is not merged away keeps its
/// number. The k centres start in `iterate`, and only the centres of the result hold for all rows.
///
/// Large data are refined on a sample of up to `rows_per_center`·k rows, drawn by `guide` (which
/// may be empty): where the centres belong shows in that as well as in all rows.
JobPointer<Fit> split_and_merge(const Dataset& data, Index k, Iterate& iterate, Trials& trials,
                                const Fit& guide, Index rows_per_center, Stop stop, Random random);

}  // namespace rowflock::k_means
