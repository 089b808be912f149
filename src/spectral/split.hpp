#pragma once

#include "graph/local_graph.hpp"
#include "rowflock/spectral.hpp"

namespace rowflock {

/// Labels own vertices 0 where the vector is high and 1 where it is low. Collective.
/// Only `median` needs the vertex weights.
Buffer<Label> split_vector(const LocalGraph& graph, const Buffer<double>& vector, Split split,
                           const Buffer<double>& vertex_weights);

}  // namespace rowflock
