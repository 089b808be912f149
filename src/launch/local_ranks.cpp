#include "launch/local_ranks.hpp"

#include <sched.h>

#include <cmath>
#include <fstream>

#include "core/control_groups.hpp"
#include "launch/launcher.hpp"

namespace rowflock::launch {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

int available_cores() {
  cpu_set_t allowed;
  double cores = sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  // Ranks spin while they wait, so more of them than a container's quota would starve each other.
  for (const auto& [folder, is_unified] : control_groups("cpu")) {
    std::ifstream quota_file(folder / (is_unified ? "cpu.max" : "cpu.cfs_quota_us"));
    std::ifstream period_file(folder / "cpu.cfs_period_us");
    double quota = 0;
    double period = 0;
    if (quota_file >> quota && (is_unified ? quota_file : period_file) >> period && quota > 0)
      cores = std::min(cores, std::max(1.0, std::floor(quota / period)));
  }
  return static_cast<int>(cores);
}

LocalRanks::LocalRanks(int ranks, const std::vector<std::string>& command)
    : environment_(environment_without_job()) {
  // Unbound, ranks keep to the cores that their caller was given, and two jobs do not share one.
  if (ranks > 1)
    words_ = {ROWFLOCK_MPIEXEC,
              "--allow-run-as-root",
              "--quiet",
              "--stdin",
              "none",
              "--bind-to",
              "none",
              "--host",
              "localhost:" + std::to_string(ranks),
              "-np",
              std::to_string(ranks)};
  words_.append_range(command);
  std::erase_if(environment_, [](const std::string& entry) {
    return entry.starts_with("OPENBLAS_NUM_THREADS=");
  });
  environment_.emplace_back("OPENBLAS_NUM_THREADS=1");
  // mpirun insists on a remote shell, although it needs none here.
  environment_.emplace_back("OMPI_MCA_plm_rsh_agent=/bin/false");
  if (ranks > available_cores()) environment_.emplace_back("OMPI_MCA_mpi_yield_when_idle=1");
  arguments_ = pointers_to(words_);
  variables_ = pointers_to(environment_);
}

}  // namespace rowflock::launch
