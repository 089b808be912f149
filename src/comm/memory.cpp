#include "comm/memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <limits>

namespace rowflock {
namespace {

/// The node's memory, or the least limit of a control group around this process, as Slurm sets.
double node_bytes() {
  double least =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    std::filesystem::path folder = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (const auto& step : std::filesystem::path(line.substr(line.find(":/") + 1))) {
      folder /= step.relative_path();
      std::ifstream file(folder / (unified ? "memory.max" : "memory.limit_in_bytes"));
      if (double limit = 0; file >> limit) least = std::min(least, limit);
    }
  }
  return least;
}

}  // namespace

MemoryBudget::MemoryBudget(const Comm& comm) : ranks_(comm.size()) {
  // A limit on one process counts shared memory in full.
  double process = std::numeric_limits<double>::infinity();
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0)
      process = std::min(process, static_cast<double>(limit.rlim_cur));
  }
  const double node = node_bytes();
  bytes_per_rank_ = comm.min(std::min(process, node / comm.node().size()));
  bytes_per_node_ = comm.min(std::min(process, node));
}

void MemoryBudget::check(std::string_view what, double spread, double on_each) const {
  if (on_each >= bytes_per_node_) {
    refuse("{} needs {:.3g} GB of memory on every node, and a rank can reach {:.3g} GB", what,
           on_each / 1e9, bytes_per_node_ / 1e9);
  }
  const double needed = std::ceil(spread / (bytes_per_rank_ * (1 - on_each / bytes_per_node_)));
  if (needed <= ranks_) return;
  refuse(
      "{} needs {:.3g} GB of memory or more: at least {:.0f} ranks with {:.3g} GB each, "
      "and this job has {}",
      what, spread / 1e9, needed, bytes_per_rank_ / 1e9, ranks_);
}

}  // namespace rowflock
