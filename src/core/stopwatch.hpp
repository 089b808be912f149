#pragma once

#include <string_view>

#include "rowflock/timings.hpp"

namespace rowflock {

double steady_seconds();

/// The time that this thread has waited for streamed rows. A Stopwatch counts it as "read".
inline thread_local double seconds_streaming = 0;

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
  double streamed_ = seconds_streaming;
  Timings phases_;
};

}  // namespace rowflock
