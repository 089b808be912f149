#pragma once

#include "core/bytes.hpp"
#include "jobs/footprint.hpp"

namespace rowflock::io {

/// About how large a file's points are.
struct Extent {
  double rows;
  double cols;
  /// Of the values, as they would be held.
  double bytes;
  bool is_sparse = false;
  /// What is held in any case, such as IDs.
  double bytes_besides = 0;
  /// What a rank needs only while it reads.
  double buffers = 0;
};

/// The room for one input: memory, and a scratch file for the rest.
class Room {
 public:
  Room(const Comm& comm, std::optional<Index> limit) : budget(comm, limit) {}

  /// The same one each time.
  const std::shared_ptr<Scratch>& scratch();

  MemoryBudget budget;

 private:
  std::shared_ptr<Scratch> scratch_;
};

}  // namespace rowflock::io
