#pragma once

#include <optional>
#include <string>
#include <vector>

// What a process learns from whoever started it.

namespace rowflock::launch {

std::optional<std::string> environment(const std::string& variable);

/// Whether a launcher has offered MPI a way to the other ranks.
bool has_pmi();

/// Whether srun has started several tasks, and given MPI no way to join them. Needs no MPI.
bool lacks_pmi();

/// Whether this process is one of srun's several tasks, yet alone in MPI_COMM_WORLD.
bool is_stranded();

/// Whether mpirun or srun has started this process as a rank.
bool is_launched();

/// As NAME=VALUE.
std::vector<std::string> whole_environment();
/// The same without what a launcher has put there for its own job.
std::vector<std::string> environment_without_job();

}  // namespace rowflock::launch
