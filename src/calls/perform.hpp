#pragma once

#include <mpi.h>

#include "calls/message.hpp"

namespace rowflock::calls {

/// Does what a request asks: kmeans, predict, transform, score, neighbors, spectral, bisect or
/// partition. Its arrays hold this rank's rows. Collective.
Message perform(MPI_Comm comm, const Message& request);

}  // namespace rowflock::calls
