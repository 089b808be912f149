#include "core/heap.hpp"

#include <malloc.h>

#include <chrono>
#include <utility>

namespace rowflock {

void release_free_memory() {
  // Getting the pages back would slow a job of a few milliseconds by a third.
  constexpr std::chrono::milliseconds brief(30);
  const auto now = std::chrono::steady_clock::now();
  thread_local auto last = now;
  if (now - std::exchange(last, now) > brief) malloc_trim(0);
}

}  // namespace rowflock
