#pragma once

#include "storage/file.hpp"

// Writing one file from all ranks. An NFS client sends whole cached pages, so two that write into
// the same page can undo each other. Here each block of a file has one writer. All is collective.

namespace rowflock {

/// A multiple of every page size, and the usual stripe of a parallel file system.
constexpr Index write_block_bytes = Index{1} << 20;

/// A rank's bytes, which need not all exist at once.
struct Share {
  Index size = 0;
  /// Some of them, valid until the next call.
  std::function<std::span<const std::byte>(Range)> bytes_at;

  Share() = default;
  Share(std::span<const std::byte> bytes);
  /// Made of pieces that start at these offsets, which end with the size. `make(i)` gives a piece,
  /// valid until its next call.
  Share(Buffer<Index> starts, std::function<std::span<const std::byte>(Index)> make);
};

/// Writes each rank's `share`, in rank order from `start` on, into a file that exists, and returns
/// once they are on disk. Blocks that they fill only in part, at either end, are written by rank 0,
/// which may therefore write the rest of the file too.
void write_shares(const Comm& comm, const std::string& path, Index start, const Share& share);

/// Writes rank 0's `header`, then each rank's `body` in rank order.
void write_in_rank_order(const Comm& comm, const std::string& path, std::string_view header,
                         const Share& body);

}  // namespace rowflock
