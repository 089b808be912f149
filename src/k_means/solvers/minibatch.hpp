#pragma once

#include "core/random.hpp"
#include "k_means/solvers/iterate.hpp"

namespace rowflock::k_means {

/// Mini-batch k-means (Sculley): stochastic gradient steps on C, until the batches' loss stops
/// falling or `max_passes` times all rows have been drawn. The fit covers every row.
JobPointer<Fit> minibatch(const Dataset& data, Iterate& iterate, int max_passes, Random random);

/// Mini-batches cannot leave a poor start, so this is the best of several by k-means++, each
/// settled briefly on one batch. Collective.
Centers best_of_starts(const Dataset& data, Index k, Random random);

}  // namespace rowflock::k_means
