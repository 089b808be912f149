#pragma once

#include <mpi.h>

#include <cerrno>
#include <cstdio>
#include <string_view>
#include <system_error>

#include "comm/comm.hpp"

namespace rowflock::cli {

inline bool is_first_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank == 0;
}

/// Prints a line, once for all ranks. Returns false if it could not be written.
inline bool say(std::FILE* stream, std::string_view line) {
  if (!is_first_rank()) return true;
  return std::fprintf(stream, "%.*s\n", static_cast<int>(line.size()), line.data()) >= 0 &&
         std::fflush(stream) == 0;
}

/// Prints what the user asked for. Collective; throws SystemError if it could not be written.
inline void answer(std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  Comm(MPI_COMM_WORLD).agree([&] {
    if (!say(stdout, text))
      throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  });
}

}  // namespace rowflock::cli
