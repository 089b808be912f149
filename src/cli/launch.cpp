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

void shorten_startup() {
  const char* ranks = std::getenv("OMPI_COMM_WORLD_SIZE");
  const char* here = std::getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
  const bool alone = ranks == nullptr && !is_set("PMIX_RANK") && !is_set("PMI_RANK");
  if (!alone && (ranks == nullptr || here == nullptr || std::string_view(ranks) != here)) return;
  if (!is_set("OMPI_MCA_pml") && !is_set("OMPI_MCA_btl") && !is_set("OMPI_MCA_mtl")) {
    setenv("OMPI_MCA_pml", "ob1", 0);
    setenv("OMPI_MCA_btl", "^openib,ofi,uct,usnic", 0);
  }
  if (!alone) return;
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  // Isolated processes would all make, and remove, the same session folder.
  setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
}

void stop_gently_on(int signal) {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { signalled = true; };
  action.sa_flags = static_cast<int>(SA_RESTART | (signal != SIGUSR1 ? SA_RESETHAND : 0));
  sigaction(signal, &action, nullptr);
}

bool stop_requested() {
  return signalled;
}

}  // namespace rowflock::cli
