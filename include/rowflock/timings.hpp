#pragma once

#include <string>
#include <vector>

namespace rowflock {

struct Phase {
  std::string name;
  double seconds = 0;
};

/// Wall time by phase on this rank, in order of first appearance.
using Timings = std::vector<Phase>;

}  // namespace rowflock
