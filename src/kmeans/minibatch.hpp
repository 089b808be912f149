#pragma once

#include "core/random.hpp"
#include "kmeans/dataset.hpp"

namespace rowflock::clustering {

/// Stochastic gradient steps on C, each from a random batch of rows, until the batches' loss
/// stops falling or `max_passes` times all rows have been drawn. The fit covers every row.
/// Collective.
Fit minibatch(const Dataset& data, Centers centers, int max_passes, Random random,
              Journal* journal);

}  // namespace rowflock::clustering
