#pragma once

#include "cut/small_graph.hpp"
#include "graph/local_graph.hpp"

namespace rowflock::cut {

/// The smallest cut found with each side at most `limit` in weight; at worst `start` itself, which
/// need not be balanced. Candidates come from combinations of the columns of `vectors`. Collective.
/// The result is overloaded only if no balanced split was found.
Sides balanced_cut(const LocalGraph& graph, const Buffer<double>& vertex_weights,
                   const Matrix<double>& vectors, Sides start, double limit, Random random);

Quality quality_of(const LocalGraph& graph, const Buffer<double>& vertex_weights,
                   const Sides& sides, double limit);

}  // namespace rowflock::cut
