#include "core/stopwatch.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

namespace rowflock {

double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void Stopwatch::lap(std::string_view phase) {
  const double now = steady_seconds();
  const double reading = seconds_streaming - std::exchange(streamed_, seconds_streaming);
  if (reading > 0) add("read", reading);
  add(phase, now - last_ - reading);
  last_ = now;
}

void Stopwatch::lap(const Timings& phases) {
  for (const Phase& phase : phases) add(phase.name, phase.seconds);
  last_ = steady_seconds();
  streamed_ = seconds_streaming;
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
