#include "cli/launch.hpp"

#include <mpi.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <string_view>

namespace rowflock::cli {
namespace {

std::atomic<bool> signalled = false;

bool is_set(const char* variable) {
  return std::getenv(variable) != nullptr;
}

bool is_one_of_sruns_tasks() {
  const char* tasks = std::getenv("SLURM_STEP_NUM_TASKS");
  // mpirun starts its own daemons through srun.
  return tasks != nullptr && std::string_view(tasks) != "1" && !is_set("OMPI_COMM_WORLD_SIZE");
}

}  // namespace

bool lacks_pmi() {
  return is_one_of_sruns_tasks() && !is_set("PMIX_RANK") && !is_set("PMI_RANK");
}

bool is_stranded() {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  return ranks == 1 && is_one_of_sruns_tasks();
}

void stop_gently_on(int signal) {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { signalled = true; };
  action.sa_flags = static_cast<int>(SA_RESTART | (signal == SIGTERM ? SA_RESETHAND : 0));
  sigaction(signal, &action, nullptr);
}

bool stop_requested() {
  return signalled;
}

}  // namespace rowflock::cli
