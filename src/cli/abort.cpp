#include "cli/abort.hpp"

#include <fmt/core.h>
#include <mpi.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>
#include <thread>

namespace rowflock::cli {
namespace {

using namespace std::chrono_literals;

/// Listens for another rank below `limit` that has failed. The library's own messages travel on
/// duplicates of MPI_COMM_WORLD, so nothing else arrives here.
bool hears_of_failure(int limit, std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  do {
    int arrived = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &arrived, &status);
    if (arrived != 0) {
      if (status.MPI_SOURCE < limit) return true;
      MPI_Recv(nullptr, 0, MPI_BYTE, status.MPI_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    std::this_thread::yield();
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

/// Elects one of the ranks that have failed, without help from those that have not.
bool is_elected(int rank, int size) {
  // Taking turns keeps a thousand ranks from all writing to each other.
  if (hears_of_failure(size, rank * 1ms)) return false;
  for (int peer = 0; peer < size; ++peer) {
    if (peer == rank) continue;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(nullptr, 0, MPI_BYTE, peer, 0, MPI_COMM_WORLD, &request);
    MPI_Request_free(&request);
  }
  return !hears_of_failure(rank, 200ms);
}

[[noreturn]] void abort_job() {
  int rank = 0;
  int size = 1;
  int started = 0;
  MPI_Initialized(&started);
  if (started != 0) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
  }
  // The elected rank ends this one long before it wakes.
  if (size > 1 && !is_elected(rank, size)) std::this_thread::sleep_for(20s);
  try {
    if (const std::exception_ptr failure = std::current_exception())
      std::rethrow_exception(failure);
  } catch (const std::bad_alloc&) {
    std::fputs("rowflock: error: out of memory; spread the job over more nodes\n", stderr);
  } catch (const std::exception& error) {
    fmt::print(stderr, "rowflock: error: {}\n", error.what());
  }
  if (size > 1) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace

void abort_job_on_lone_failure() {
  std::set_terminate(abort_job);
}

}  // namespace rowflock::cli
