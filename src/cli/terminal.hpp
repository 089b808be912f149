#pragma once

#include <mpi.h>

#include <cstdio>
#include <string_view>

namespace rowflock::cli {

inline bool is_first_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank == 0;
}

/// Prints a line, once for all ranks.
inline void say(std::FILE* stream, std::string_view line) {
  if (!is_first_rank()) return;
  std::fprintf(stream, "%.*s\n", static_cast<int>(line.size()), line.data());
  std::fflush(stream);
}

}  // namespace rowflock::cli
