#include "cli/progress_display.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "cli/terminal.hpp"
#include "core/progress_text.hpp"

namespace rowflock::cli {

ProgressDisplay::ProgressDisplay(MPI_Comm comm)
    : on_terminal_(isatty(STDERR_FILENO) != 0),
      listener_(comm,
                [this](const Progress& progress) {
                  const std::scoped_lock lock(mutex_);
                  latest_ = progress;
                }),
      clock_([this] { keep_time(); }) {}

ProgressDisplay::~ProgressDisplay() {
  {
    const std::scoped_lock lock(mutex_);
    ended_ = true;
    erase_bar();
  }
  ending_.notify_one();
  clock_.join();
}

void ProgressDisplay::say(std::string_view line) {
  const std::scoped_lock lock(mutex_);
  erase_bar();
  cli::say(stderr, line);
}

void ProgressDisplay::keep_time() {
  using Seconds = std::chrono::duration<double>;
  const auto start = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  double wait = on_terminal_ ? 0.3 : 1;
  while (!ending_.wait_for(lock, Seconds(wait), [&] { return ended_; })) {
    const double seconds = Seconds(std::chrono::steady_clock::now() - start).count();
    draw(seconds);
    // A log of a long job should stay short.
    wait = on_terminal_ ? 0.1 : std::clamp(seconds / 4, 1.0, 60.0);
  }
}

void ProgressDisplay::draw(double seconds) {
  const std::string text = progress_text(latest_, on_terminal_);
  bar_is_shown_ = on_terminal_;
  std::fprintf(stderr, on_terminal_ ? "\r\033[K%.0f s %s" : "rowflock: %.0f s: %s\n", seconds,
               text.c_str());
}

void ProgressDisplay::erase_bar() {
  if (bar_is_shown_) std::fputs("\r\033[K", stderr);
  bar_is_shown_ = false;
}

}  // namespace rowflock::cli
