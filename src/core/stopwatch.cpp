#include "core/stopwatch.hpp"

#include <algorithm>

namespace rowflock {

void Stopwatch::lap(std::string_view phase) {
  const auto now = std::chrono::steady_clock::now();
  add(phase, std::chrono::duration<double>(now - last_).count());
  last_ = now;
}

void Stopwatch::lap(const Timings& phases) {
  for (const Phase& phase : phases) add(phase.name, phase.seconds);
  last_ = std::chrono::steady_clock::now();
}

void Stopwatch::add(std::string_view phase, double seconds) {
  const auto known = std::ranges::find(phases_, phase, &Phase::name);
  if (known == phases_.end()) {
    phases_.push_back({std::string(phase), seconds});
  } else {
    known->seconds += seconds;
  }
}

}  // namespace rowflock
