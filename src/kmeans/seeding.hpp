#pragma once

#include "core/random.hpp"
#include "kmeans/dataset.hpp"

// Both seedings are collective, and take a number of rounds that does not depend on k. They may
// repeat a centre, which lloyd() then relocates.

namespace rowflock::clustering {

struct Seeds {
  Centers centers;
  /// A fit that shows which rows a sample must not miss, or an empty one.
  Fit rough;
};

/// Greedy k-means++ on a weighted sample.
Seeds seed_plus_plus(const Dataset& data, Index k, Random random);

/// k different rows, drawn by weight.
Centers seed_randomly(const Dataset& data, Index k, Random random);

}  // namespace rowflock::clustering
