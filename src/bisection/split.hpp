#pragma once

#include "graph/hierarchy.hpp"
#include "rowflock/spectral.hpp"

namespace rowflock::bisection {

// Both label own vertices 0 where the vector is high and 1 where it is low. Rows are in the
// given order. Collective.

/// `tolerance` is the eigensolver's.
Buffer<Label> split_by_sign(const Comm& comm, const Buffer<double>& vector, double tolerance);

/// At the median of the vertex weights, or by a sweep, which needs none.
Buffer<Label> split_in_order(const Hierarchy& hierarchy, const Buffer<double>& vector, Split split,
                             const Buffer<double>& vertex_weights);

}  // namespace rowflock::bisection
