#pragma once

#include "graph/local_graph.hpp"

namespace rowflock {

/// The weights of the own vertices, or 1 for each if no rank has any. Collective. Throws InputError
/// if they are not usable.
Buffer<double> checked_vertex_weights(const LocalGraph& graph, Buffer<double> weights);

/// The most that one of k parts may weigh. Collective. Throws InputError if `balance` is negative.
double weight_limit(const Comm& comm, const Buffer<double>& vertex_weights, Label k,
                    double balance);

}  // namespace rowflock
