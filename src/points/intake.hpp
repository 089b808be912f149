#pragma once

#include "comm/comm.hpp"
#include "core/fixed_point.hpp"
#include "kernels/grid.hpp"

// What every algorithm does with the caller's points first. All of it is collective.

namespace rowflock {

/// Checks that the ranks agree on the columns and their type, and that there are rows.
Partition check_shape(const Comm& comm, PointsView points);

/// Throws InputError, naming the first such value, unless all can be squared and summed. `mine`
/// holds the digits of this rank's values; the result holds everyone's.
Digits check_values(const Comm& comm, PointsView points, Digits mine);

/// Both checks, for callers that do not look at the values anyway.
Partition check_points(const Comm& comm, PointsView points);

/// About `count` rows, the same on every rank and on any number of ranks.
Points sample_rows(const Comm& comm, PointsView points, Index count);

/// One grid for all ranks' rows.
kernels::Grid shared_grid(const Comm& comm, PointsView points);

/// The rows scaled to unit length. Throws InputError for a row of zeros.
Points unit_rows(const Comm& comm, PointsView points);

}  // namespace rowflock
