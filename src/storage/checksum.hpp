#pragma once

#include "comm/comm.hpp"

namespace rowflock {

std::uint32_t checksum(std::span<const std::byte> bytes);

/// The same for shares that come in pieces.
class RunningChecksum {
 public:
  void add(std::span<const std::byte> bytes);
  /// Collective.
  std::uint32_t of_all(const Comm& comm) const;

 private:
  Index sum_ = 0;
  Index size_ = 0;
};

/// That of all ranks' bytes in rank order, and so the same on any number of ranks. Collective.
std::uint32_t checksum(const Comm& comm, std::span<const std::byte> share);

}  // namespace rowflock
