#pragma once

#include "comm/comm.hpp"
#include "rowflock/graph.hpp"

namespace rowflock::neighbors {

/// W from each local point's nearest neighbours and their squared distances. Scales
/// come from the distances themselves, so scaling the points changes nothing. Collective.
Graph weigh_neighbors(const Comm& comm, const Matrix<Index>& lists, const Matrix<double>& squares,
                      bool exact, Affinity affinity);

/// How many each of n points has. Throws InputError if that is none.
Index count_neighbors(const NeighborOptions& options, Index n);

}  // namespace rowflock::neighbors
