#pragma once

#include <string_view>

#include "rowflock/timings.hpp"

namespace rowflock {

double steady_seconds();

/// Splits the time since its construction into phases.
class Stopwatch {
 public:
  /// Adds the time since the last lap to `phase`.
  void lap(std::string_view phase);
  /// Ends a lap that was timed in finer phases elsewhere.
  void lap(const Timings& phases);

  const Timings& phases() const { return phases_; }

 private:
  void add(std::string_view phase, double seconds);

  double last_ = steady_seconds();
  Timings phases_;
};

}  // namespace rowflock
