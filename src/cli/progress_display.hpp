#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "rowflock/progress.hpp"

namespace rowflock::cli {

/// Shows this rank's progress on standard error: a bar on a terminal, and elsewhere a plain line
/// now and then. A thread keeps the time, so that a phase with nothing to tell still shows life.
class ProgressDisplay {
 public:
  explicit ProgressDisplay(MPI_Comm comm);
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay();

  /// Prints a line without tearing the bar.
  void say(std::string_view line);

 private:
  void keep_time();
  void draw(double seconds);
  void erase_bar();

  bool on_terminal_;
  std::mutex mutex_;
  std::condition_variable ending_;
  bool ended_ = false;
  bool bar_is_shown_ = false;
  Progress latest_{"starting"};
  ProgressListener listener_;
  std::thread clock_;
};

}  // namespace rowflock::cli
