#pragma once

#include <mpi.h>

#include "calls/message.hpp"

namespace rowflock::calls {

/// Does what a request asks: kmeans, predict, transform, score, neighbors, spectral, bisect or
/// partition. Its arrays hold this rank's rows. Collective.
Message perform(MPI_Comm comm, const Message& request);

/// Whether a request for all the rows is so much work that it pays to send it to other processes.
bool is_worth_ranks(const Message& request);

}  // namespace rowflock::calls
