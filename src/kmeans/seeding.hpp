#pragma once

#include "core/random.hpp"
#include "kmeans/dataset.hpp"

// Both seedings are collective, and take a number of rounds that does not depend on k. They may
// repeat a centre, which lloyd() then relocates.

namespace rowflock::clustering {

/// Greedy k-means++ on a weighted sample drawn by `guide`, trying `trials` rows for each centre.
Centers seed_plus_plus(const Dataset& data, const Fit& guide, Index k, int trials, Random random);

/// Whether that sample is all of the data, so that the guide does not matter.
bool seeding_sees_all_rows(const Dataset& data, Index k);

/// k different rows, drawn by weight.
Centers seed_randomly(const Dataset& data, Index k, Random random);

}  // namespace rowflock::clustering
