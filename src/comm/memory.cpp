#include "comm/memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <string>

#include "core/control_groups.hpp"

namespace rowflock {
namespace {

/// The figure, in bytes, that a file of /proc gives in kB after this word.
double proc_bytes(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key)) return 1024 * std::stod(line.substr(key.size()));
  }
  return 0;
}

/// The node's memory, or the least limit of a control group around this process, as Slurm sets.
double node_bytes() {
  double least =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  for (const auto& [folder, is_unified] : control_groups("memory")) {
    std::ifstream file(folder / (is_unified ? "memory.max" : "memory.limit_in_bytes"));
    if (double limit = 0; file >> limit) least = std::min(least, limit);
  }
  return least;
}

}  // namespace

MemoryBudget::MemoryBudget(const Comm& comm, std::optional<Index> limit)
    : ranks_(comm.size()), has_limit_(limit.has_value()) {
  constexpr const char* status = "/proc/self/status";
  const double resident = proc_bytes(status, "VmRSS:");
  // A limit on one process counts shared memory in full.
  double process = limit ? static_cast<double>(*limit) - resident : INFINITY;
  for (const auto& [resource, used] : {std::pair(RLIMIT_AS, "VmSize:"), {RLIMIT_DATA, "VmData:"}}) {
    if (rlimit set{}; getrlimit(resource, &set) == 0 && set.rlim_cur != RLIM_INFINITY)
      process = std::min(process, static_cast<double>(set.rlim_cur) - proc_bytes(status, used));
  }
  double node = node_bytes() - comm.node().sum(resident);
  if (const double available = proc_bytes("/proc/meminfo", "MemAvailable:"); available > 0)
    node = std::min(node, available);
  std::array least{-resident, process, node, node / comm.node().size()};
  comm.allreduce(least, MPI_MIN);
  resident_ = -least[0];
  free_in_process_ = least[1];
  free_on_node_ = std::max(least[2], 1.0);
  free_in_share_ = least[3];
}

double MemoryBudget::spare(MemoryCost cost) const {
  return std::min(free_in_process_ - cost.on_node,
                  free_in_share_ * (1 - cost.on_node / free_on_node_)) -
         cost.on_rank - cost.spread / ranks_;
}

void MemoryBudget::check(std::string_view what, MemoryCost cost) const {
  if (spare(cost) >= 0) return;
  const double for_rows = spare({0, cost.on_node, cost.on_rank});
  const double needed = resident_ + cost.on_node + cost.on_rank + cost.spread / ranks_;
  refuse(
      "{} needs {:.3g} GB of memory on {}, and {} {:.3g} GB; {}", what, needed / 1e9,
      ranks_ == 1 ? "its one rank" : fmt::format("each of its {} ranks", ranks_),
      has_limit_ ? "with this `memory` it has" : "has", std::max(0.0, needed + spare(cost)) / 1e9,
      for_rows > 0
          ? fmt::format("that takes {:.0f} ranks with as much", std::ceil(cost.spread / for_rows))
          : "more ranks with as much would not help");
}

}  // namespace rowflock
