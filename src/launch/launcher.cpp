#include "launch/launcher.hpp"

#include <mpi.h>
#include <unistd.h>

#include <cstdlib>
#include <vector>

namespace rowflock::launch {
namespace {

/// The shell of `srun --pty bash` hands on the step's variables, but what is typed there runs once.
bool is_typed_into_sruns_shell() {
  return environment("SLURM_PTY_PORT") && environment("SLURM_PROCID").value_or("0") == "0" &&
         environment("SLURM_TASK_PID") != std::to_string(getpid());
}

bool is_one_of_sruns_tasks() {
  // mpirun starts its own daemons through srun.
  return environment("SLURM_STEP_NUM_TASKS").value_or("1") != "1" &&
         !environment("OMPI_COMM_WORLD_SIZE") && !is_typed_into_sruns_shell();
}

}  // namespace

std::optional<std::string> environment(const std::string& variable) {
  const char* value = std::getenv(variable.c_str());
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

bool has_pmi() {
  return environment("PMIX_RANK") || environment("PMI_RANK");
}

bool lacks_pmi() {
  return is_one_of_sruns_tasks() && !has_pmi();
}

bool is_stranded() {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  return ranks == 1 && is_one_of_sruns_tasks();
}

bool is_launched() {
  return environment("OMPI_COMM_WORLD_SIZE") || (has_pmi() && !is_typed_into_sruns_shell());
}

std::vector<std::string> whole_environment() {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return entries;
}

std::vector<std::string> environment_without_job() {
  std::vector<std::string> entries = whole_environment();
  std::erase_if(entries, [launched = is_launched()](const std::string& entry) {
    // Without a launcher, these are the user's own settings.
    if (entry.starts_with("PMIX_MCA_") || entry.starts_with("OMPI_")) return launched;
    return entry.starts_with("SLURM_") || entry.starts_with("PMI_") || entry.starts_with("PMIX_");
  });
  return entries;
}

}  // namespace rowflock::launch
