#pragma once

#include "comm/repartition.hpp"
#include "comm/strings.hpp"

namespace rowflock::io {

/// Moves a file's values to the ranks that hold their rows, of which this one has `n_rows`.
/// Collective; throws InputError unless there is one for each.
template <class T>
Buffer<T> match_by_position(const Comm& comm, const std::string& path, Buffer<T> values,
                            Index n_rows) {
  const Partition layout = comm.partition(n_rows);
  if (const Index found = comm.sum(std::ssize(values)); found != layout.total()) {
    refuse("{} has {} rows, and {} are needed", path, found, layout.total());
  }
  return repartition(comm, std::move(values), 1, layout);
}

}  // namespace rowflock::io
