#pragma once

#include <string>

#include "comm/comm.hpp"
#include "rowflock/graph.hpp"

namespace rowflock {

std::uint32_t checksum(std::span<const std::byte> bytes);

/// That of all ranks' bytes in rank order, and so the same on any number of ranks. Collective.
std::uint32_t checksum(const Comm& comm, std::span<const std::byte> share);

/// A size and checksums in words, by which to know the data again. Collective.
std::string fingerprint(const Comm& comm, DataView points);
std::string fingerprint(const Comm& comm, const Graph& graph);

}  // namespace rowflock
