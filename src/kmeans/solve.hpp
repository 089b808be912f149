#pragma once

#include "kmeans/dataset.hpp"
#include "rowflock/kmeans.hpp"

namespace rowflock::clustering {

/// Checks the options, and returns the best of `options.n_init` runs of their solver. Collective.
Fit solve(const Dataset& data, const KMeansOptions& options, Stopwatch& watch);

/// Throws InputError unless `centers` could be centres of the data.
void check_centers(const Dataset& data, const Centers& centers);

}  // namespace rowflock::clustering
