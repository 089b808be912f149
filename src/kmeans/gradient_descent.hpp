#pragma once

#include "core/random.hpp"
#include "kmeans/lloyd.hpp"

namespace rowflock::clustering {

/// Gradient descent on C and Z together, from `centers` and a random Z. With `explore`, several
/// random starts first descend on a sample, and the best goes on. Collective.
Fit gradient_descent(const Dataset& data, Centers centers, Stop stop, bool explore, Random random);

}  // namespace rowflock::clustering
