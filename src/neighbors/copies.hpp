#pragma once

#include "neighbors/search.hpp"

// Exact copies of a point are its nearest neighbours, and can leave no room for any other.
// Everything here is collective.

namespace rowflock::neighbors {

/// For each local point, the lowest row that holds the same point.
Buffer<Index> first_copies(const Comm& comm, const Matrix<Neighbor>& nearest);

/// Whether copies fill enough of the lists to harm the graph.
bool copies_crowd(const Comm& comm, const Matrix<Neighbor>& nearest);

/// The local points that are no copy of an earlier one. Throws InputError if there is only one such
/// point on all ranks.
std::vector<Local> originals(const Comm& comm, const Buffer<Index>& firsts);

/// From the lists `found` among the originals, those of all points, with copies linked.
Matrix<Neighbor> share_with_copies(const Comm& comm, const Buffer<Index>& firsts,
                                   const Matrix<Neighbor>& found);

/// A later copy gives the last place of its list to the first.
void link_copies(const Comm& comm, const Buffer<Index>& firsts, Matrix<Neighbor>& lists);

}  // namespace rowflock::neighbors
