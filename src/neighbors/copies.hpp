#pragma once

#include "neighbors/search.hpp"

// Exact copies of a point are its nearest neighbours, and can leave no room for any other. They
// also tie, so that no search can rule them out. `firsts` holds each local point's lowest equal
// row. Everything here is collective.

namespace rowflock::neighbors {

/// Whether copies fill enough of lists of this length to harm the graph.
bool copies_crowd(const Comm& comm, const Buffer<Index>& firsts, Index count);

/// From the lists `found` among the originals, each point's nearest different points.
Matrix<Neighbor> share_with_copies(const Comm& comm, const Buffer<Index>& firsts,
                                   const Matrix<Neighbor>& found);

/// From those, its `count` nearest of all points.
Matrix<Neighbor> with_copies(const Comm& comm, const Buffer<Index>& firsts,
                             const Matrix<Neighbor>& different, Index count);

/// A later copy gives the last place of its list to the first.
void link_copies(const Comm& comm, const Buffer<Index>& firsts, Matrix<Neighbor>& lists);

}  // namespace rowflock::neighbors
