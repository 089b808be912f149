#pragma once

#include <malloc.h>

namespace rowflock {

/// Freed blocks of the heap stay resident, and count towards the peak if the next work needs blocks
/// of other sizes. This gives them back to the system.
inline void release_free_memory() {
  malloc_trim(0);
}

}  // namespace rowflock
