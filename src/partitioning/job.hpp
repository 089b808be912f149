#pragma once

#include "cut/job.hpp"
#include "rowflock/partition.hpp"

namespace rowflock::partitioning {

/// Checks what is asked, finds the cut, and measures it. `vertex_weights` may be empty on all
/// ranks.
JobPointer<PartitionResult> split_in_parts(Hierarchy& hierarchy, Buffer<double> vertex_weights,
                                           const PartitionOptions& options, cut::State& state);

}  // namespace rowflock::partitioning
