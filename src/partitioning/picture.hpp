#pragma once

#include "graph/hierarchy.hpp"
#include "rowflock/partition.hpp"

namespace rowflock::partitioning {

/// Fills in the result's sample. A vertex's coordinates are its aggregate's distances from a few
/// others that lie far apart, as in Harel and Koren's high-dimensional embedding. The labels are in
/// the hierarchy's order. Collective.
void draw_sample(Hierarchy& hierarchy, const Buffer<Label>& labels, PartitionResult& result);

}  // namespace rowflock::partitioning
