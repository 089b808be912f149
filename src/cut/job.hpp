#pragma once

#include "core/job.hpp"
#include "cut/levels.hpp"

namespace rowflock::cut {

struct State {
  /// The best partition so far, in the graph's given order. At first it is empty, or one to beat.
  Buffer<Label> labels;
  int rounds = 0;
};

/// Multilevel partitioning: the smallest cut found into parts that are not empty, and within the
/// limit if that can be met. The first round works through the coarse levels, and each further one
/// refines the graph itself. All rows are in the graph's given order.
JobPointer<Buffer<Label>> balanced_cut(Hierarchy& hierarchy, const Buffer<double>& vertex_weights,
                                       Goal goal, State& state, Random random);

}  // namespace rowflock::cut
