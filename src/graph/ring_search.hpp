#pragma once

#include "comm/comm.hpp"
#include "kernels/neighbor_search.hpp"

namespace rowflock {

/// The exact nearest neighbours of each local point, by comparing it with all others. Each rank's
/// points pass every other rank in pieces of bounded size. Collective.
Matrix<kernels::Neighbor> ring_search(const Comm& comm, PointsView points, Index n_neighbors);

}  // namespace rowflock
