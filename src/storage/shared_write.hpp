#pragma once

#include "storage/file.hpp"

// Writing one file from all ranks. An NFS client sends whole cached pages, so two that write into
// the same page can undo each other. Here each block of a file has one writer. All is collective.

namespace rowflock {

/// A multiple of every page size, and the usual stripe of a parallel file system.
constexpr Index write_block_bytes = Index{1} << 20;

/// Writes each rank's `share`, in rank order from `start` on, into a file that exists, and returns
/// once they are on disk. Blocks that they fill only in part, at either end, are written by rank 0,
/// which may therefore write the rest of the file too.
void write_shares(const Comm& comm, const std::string& path, Index start,
                  std::span<const std::byte> share);

/// Writes rank 0's `header`, then each rank's `body` in rank order.
void write_in_rank_order(const Comm& comm, const std::string& path, std::string_view header,
                         std::span<const std::byte> body);

}  // namespace rowflock
