#pragma once

// What the program learns from whoever started it.

namespace rowflock::cli {

/// Whether srun has started several tasks, and given MPI no way to join them. Needs no MPI.
bool lacks_pmi();

/// Whether this process is one of srun's several tasks, yet alone in MPI_COMM_WORLD.
bool is_stranded();

/// Spares Open MPI its search for networks if all ranks are on this node, and its helper process if
/// there is no launcher. The user's own settings stand. Call this before MPI_Init.
void shorten_startup();

/// From now on, the signal only asks the job to stop. A second one, SIGUSR1 aside, ends it.
void stop_gently_on(int signal);
bool stop_requested();

}  // namespace rowflock::cli
