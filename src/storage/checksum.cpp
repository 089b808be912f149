#include "storage/checksum.hpp"

#include <zlib.h>
#include <array>

namespace rowflock {

std::uint32_t checksum(std::span<const std::byte> bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::uint32_t checksum(const Comm& comm, std::span<const std::byte> share) {
  RunningChecksum sum;
  sum.add(share);
  return sum.of_all(comm);
}

void RunningChecksum::add(std::span<const std::byte> bytes) {
  if (bytes.empty()) return;  // zlib takes a null pointer for a fresh start
  sum_ =
      static_cast<Index>(crc32_z(sum_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
  size_ += std::ssize(bytes);
}

std::uint32_t RunningChecksum::of_all(const Comm& comm) const {
  uLong whole = 0;
  for (const auto [part, size] : comm.allgather(std::array{sum_, size_}))
    whole = crc32_combine(whole, part, size);
  return whole;
}

}  // namespace rowflock
