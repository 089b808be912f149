#pragma once

#include "kmeans/dataset.hpp"
#include "kmeans/transport.hpp"

namespace rowflock::clustering {

/// The Z step under size bounds. Each row takes the centre that is cheapest once each cluster's
/// price is added. The rows that would lose least by moving are then gathered, a bounded number at
/// a time, and transport() moves enough of them to meet the bounds exactly; that also updates
/// `prices` for the next time. Collective.
Buffer<Label> assign_within_bounds(const Dataset& data, const Centers& centers, SizeBounds bounds,
                                   std::vector<double>& prices);

}  // namespace rowflock::clustering
