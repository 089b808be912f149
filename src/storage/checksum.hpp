#pragma once

#include "comm/comm.hpp"

namespace rowflock {

std::uint32_t checksum(std::span<const std::byte> bytes);

/// That of all ranks' bytes in rank order, and so the same on any number of ranks. Collective.
std::uint32_t checksum(const Comm& comm, std::span<const std::byte> share);

}  // namespace rowflock
