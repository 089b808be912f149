#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace rowflock {

struct ControlGroup {
  std::filesystem::path folder;
  /// Whether it is of version 2, whose files have other names.
  bool is_unified;
};

/// The groups around this process, each of which may limit its "memory" or its "cpu".
inline std::vector<ControlGroup> control_groups(const std::string& controller) {
  std::vector<ControlGroup> groups;
  std::ifstream lines("/proc/self/cgroup");
  for (std::string line; std::getline(lines, line);) {
    const bool is_unified = line.starts_with("0::");
    if (!is_unified && !line.contains(':' + controller + ':') &&
        !line.contains(':' + controller + ','))
      continue;
    std::filesystem::path folder = "/sys/fs/cgroup/" + (is_unified ? "" : controller);
    for (const auto& step : std::filesystem::path(line.substr(line.find(":/") + 1)))
      groups.push_back({folder /= step.relative_path(), is_unified});
  }
  return groups;
}

}  // namespace rowflock
