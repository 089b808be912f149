#pragma once

#include "comm/comm.hpp"
#include "points/blocks.hpp"

namespace rowflock {

/// For each local row, the lowest global row with the same values, as far as 128-bit hashes tell.
/// Not for a source. Collective.
Buffer<Index> first_equal_rows(const Comm& comm, DataView points);

/// The local rows that are their own first. Collective.
std::vector<Local> originals(const Comm& comm, const Buffer<Index>& firsts);

}  // namespace rowflock
