#pragma once

#include "kernels/neighbor_search.hpp"

namespace rowflock::neighbors {

/// An index has about so many entries, so that it stays in cache, and at least so many rows.
constexpr Index index_entries = 200'000;
constexpr Index fewest_indexed = 64;

/// How many of some rows, which have so many entries, go into one index.
Index indexed_rows(Index rows, Index entries);

/// Offers all `others` to each query, through inverted indexes. The two are called by their rows
/// plus these numbers. No value of either is above `largest`.
void scan_sparse(SparseView queries, Index first_query, SparseView others, Index first_other,
                 double largest, Matrix<kernels::Neighbor>& nearest);

}  // namespace rowflock::neighbors
