#include "cli/signals.hpp"

#include <atomic>
#include <csignal>

namespace rowflock::cli {
namespace {

std::atomic<bool> signalled = false;

}  // namespace

void stop_gently_on(int signal) {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { signalled = true; };
  action.sa_flags = static_cast<int>(SA_RESTART | (signal != SIGUSR1 ? SA_RESETHAND : 0));
  sigaction(signal, &action, nullptr);
}

bool stop_requested() {
  return signalled;
}

}  // namespace rowflock::cli
