#pragma once

#include "comm/comm.hpp"
#include "kernels/neighbor_search.hpp"
#include "rowflock/graph.hpp"

namespace rowflock {

/// W from each local point's nearest neighbours. Scales come from the distances themselves, so
/// scaling the points changes nothing. Collective.
Graph weigh_neighbors(const Comm& comm, const Matrix<kernels::Neighbor>& nearest,
                      Affinity affinity);

}  // namespace rowflock
