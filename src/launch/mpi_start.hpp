#pragma once

namespace rowflock::launch {

/// MPI_Init_thread, made quick: it spares Open MPI its search for networks if all ranks are on this
/// node, and its helper process if there is no launcher. What the user or the site has set stands.
/// Without a launcher, the process is alone even inside a step of srun, and its environment is left
/// as it was, so that it can start an mpirun of its own.
void start_mpi(int threading);

}  // namespace rowflock::launch
