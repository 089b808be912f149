#pragma once

#include "comm/comm.hpp"
#include "rowflock/points.hpp"

namespace rowflock::neighbors {

/// For each local point, the nearest of some sparse ones that every rank holds, and the lowest of
/// equals. Collective; throws InputError if the points are bad.
Buffer<Label> nearest_of_sparse(const Comm& comm, DataView points, SparseView others,
                                Metric metric);

}  // namespace rowflock::neighbors
