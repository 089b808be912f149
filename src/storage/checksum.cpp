#include "storage/checksum.hpp"

#include <zlib.h>
#include <array>

namespace rowflock {

std::uint32_t checksum(std::span<const std::byte> bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::uint32_t checksum(const Comm& comm, std::span<const std::byte> share) {
  uLong whole = 0;
  for (const auto [part, size] :
       comm.allgather(std::array<Index, 2>{checksum(share), std::ssize(share)}))
    whole = crc32_combine(whole, part, size);
  return whole;
}

}  // namespace rowflock
