#pragma once

#include "core/random.hpp"
#include "kmeans/lloyd.hpp"
#include "kmeans/transport.hpp"

namespace rowflock::clustering {

/// Alternating least squares in which every cluster's size is within the bounds. With `explore`,
/// random starts are tried beside `centers` on a sample, and the best goes on. Collective.
Fit sized_lloyd(const Dataset& data, Centers centers, SizeBounds bounds, Stop stop, bool explore,
                Random random);

}  // namespace rowflock::clustering
