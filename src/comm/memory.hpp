#pragma once

#include <string_view>

#include "comm/comm.hpp"

namespace rowflock {

/// Throws InputError if `bytes`, spread evenly over the ranks, exceed a node's memory. Collective.
void check_fits_memory(const Comm& comm, double bytes, std::string_view what);

}  // namespace rowflock
