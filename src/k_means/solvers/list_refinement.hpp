#pragma once

#include "core/random.hpp"
#include "k_means/solvers/iterate.hpp"

// The refinement for many centres, where split_and_merge() would cost a hundred passes. Each round
// splits the costliest clusters, lists every row's nearest centres, settles the rows by Hartigan's
// method, and dissolves as many clusters as it added. Rounds go on for as long as they pay.

namespace rowflock::k_means {

/// Whether refine_sample() has anything to do.
bool has_sample_to_refine(const Dataset& data, Index k, Index rows_per_center);

/// From the k centres of `iterate`, on a sample. Only the centres of the result hold for all rows.
JobPointer<Fit> refine_sample(const Dataset& data, Index k, Iterate& iterate, Trials& trials,
                              Index rows_per_center, Stop stop, Random random);

/// The same on all rows, with the guarantees of conclude(). It splits only if it is told to.
JobPointer<Fit> refine_all(const Dataset& data, Index k, Iterate& iterate, Trials& trials,
                           bool splits, Stop stop, Random random);

}  // namespace rowflock::k_means
