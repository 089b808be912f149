#pragma once

#include <functional>

#include "neighbors/search.hpp"

// Exact copies of a point are its nearest neighbours, and can leave no room for any other.
// Everything here is collective.

namespace rowflock::neighbors {

/// For each local point, the lowest row that holds the same point.
Buffer<Index> first_copies(const Comm& comm, const Matrix<Neighbor>& nearest);

/// Whether copies fill enough of the lists to harm the graph.
bool copies_crowd(const Comm& comm, const Matrix<Neighbor>& nearest);

/// Lists that hold the nearest different points, as `search` finds them among first copies. Copies
/// are linked.
Matrix<Neighbor> nearest_different(const Comm& comm, PointsView points, const Buffer<Index>& firsts,
                                   const std::function<Matrix<Neighbor>(PointsView)>& search);

/// A later copy gives the last place of its list to the first.
void link_copies(const Comm& comm, const Buffer<Index>& firsts, Matrix<Neighbor>& lists);

}  // namespace rowflock::neighbors
