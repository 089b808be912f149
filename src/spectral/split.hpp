#pragma once

#include "graph/local_graph.hpp"
#include "rowflock/spectral.hpp"

namespace rowflock {

// Both label own vertices 0 where the vector is high and 1 where it is low. Collective.

/// `error` bounds the length of the unit vector's error.
Buffer<Label> split_by_sign(const LocalGraph& graph, const Buffer<double>& vector, double error);

/// At the median of the vertex weights, or by a sweep, which needs none.
Buffer<Label> split_in_order(const LocalGraph& graph, const Buffer<double>& vector, Split split,
                             const Buffer<double>& vertex_weights);

}  // namespace rowflock
