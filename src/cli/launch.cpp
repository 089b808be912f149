#include "cli/launch.hpp"

#include <mpi.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <vector>

namespace rowflock::cli {
namespace {

std::atomic<bool> signalled = false;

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

void leave_slurm_step() {
  if (environment("OMPI_COMM_WORLD_SIZE") || (has_pmi() && !is_typed_into_sruns_shell())) return;
  // Open MPI would look for the step's other tasks, which are not running this program.
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (text.starts_with("SLURM_") || text.starts_with("PMI_") || text.starts_with("PMIX_"))
      names.push_back(text.substr(0, text.find('=')));
  }
  for (const std::string& name : names) {
    if (!name.starts_with("PMIX_MCA_")) unsetenv(name.c_str());
  }
}

void stop_gently_on(int signal) {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { signalled = true; };
  action.sa_flags = static_cast<int>(SA_RESTART | (signal != SIGUSR1 ? SA_RESETHAND : 0));
  sigaction(signal, &action, nullptr);
}

bool stop_requested() {
  return signalled;
}

}  // namespace rowflock::cli
