#pragma once

namespace rowflock {

/// Freed blocks of the heap stay resident, and count towards the peak if the next work needs blocks
/// of other sizes. This gives them back to the system, unless the work since the last call was too
/// brief to have left much.
void release_free_memory();

}  // namespace rowflock
