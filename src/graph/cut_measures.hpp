#pragma once

#include "graph/local_graph.hpp"

// Both take the labels of the own vertices, and are collective.

namespace rowflock {

/// The weight of the edges whose ends have different labels.
double cut_weight(const LocalGraph& graph, const Buffer<Label>& labels);

/// The sum over the vertices of how many other labels, below k, their neighbours have. Vertices
/// with a negative label are left out.
Index communication_volume(const LocalGraph& graph, const Buffer<Label>& labels, Label k);

}  // namespace rowflock
