#pragma once

#include <optional>
#include <string>

// What the program learns from whoever started it.

namespace rowflock::cli {

std::optional<std::string> environment(const std::string& variable);

/// Whether a launcher has offered MPI a way to the other ranks.
bool has_pmi();

/// Whether srun has started several tasks, and given MPI no way to join them. Needs no MPI.
bool lacks_pmi();

/// Whether this process is one of srun's several tasks, yet alone in MPI_COMM_WORLD.
bool is_stranded();

/// Tells Open MPI that this process is alone, although it was started inside a step of srun.
void leave_slurm_step();

/// From now on, the signal only asks the job to stop. A second one, SIGUSR1 aside, ends it.
void stop_gently_on(int signal);
bool stop_requested();

}  // namespace rowflock::cli
