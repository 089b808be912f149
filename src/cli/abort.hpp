#pragma once

namespace rowflock::cli {

/// From now on, an exception that nothing catches ends all ranks with one message and the exit code
/// 1. Such a failure may have hit any of the ranks, unknown to the others. Call this after
/// MPI_Init.
void abort_job_on_lone_failure();

}  // namespace rowflock::cli
