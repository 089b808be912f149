#pragma once

#include "graph/local_graph.hpp"

// All take the labels of the own vertices, and are collective.

namespace rowflock {

/// The weight of the edges whose ends have different labels.
double cut_weight(const LocalGraph& graph, const Buffer<Label>& labels);

/// The sum over the vertices of how many other labels, below k, their neighbours have. Vertices
/// with a negative label are left out.
Index communication_volume(const LocalGraph& graph, const Buffer<Label>& labels, Label k);

/// The lowest global vertex with each of k labels, or `no_vertex`. Negative labels are left out.
std::vector<Index> first_vertices(const LocalGraph& graph, std::span<const Label> labels, Label k);
constexpr Index no_vertex = std::numeric_limits<Index>::max();

}  // namespace rowflock
