#pragma once

#include <atomic>

namespace rowflock {

/// If this points to a flag, and that is set, the work in this process ends with Interrupted at its
/// next piece. It is for a front end that runs one call at a time, on one rank.
inline std::atomic<const std::atomic<bool>*> cancel_flag = nullptr;

[[noreturn]] void throw_cancelled();

inline void check_cancelled() {
  if (const auto* const flag = cancel_flag.load(std::memory_order_relaxed);
      flag != nullptr && *flag)
    throw_cancelled();
}

}  // namespace rowflock
