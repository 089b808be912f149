#pragma once

#include <mpi.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

namespace rowflock {

namespace jobs {
class Checkpointer;
class Driver;
}  // namespace jobs

struct CheckpointOptions {
  /// All ranks must see it. Each checkpoint replaces the one before, whole or not at all.
  std::filesystem::path file;
  /// Go on from `file`, if it exists. The number of ranks may have changed.
  bool resume = false;
  /// Seconds between checkpoints.
  std::optional<double> every{};
  /// Save and stop before this many seconds have passed.
  std::optional<double> time_limit{};
  /// Asked between steps. Once it is true on any rank, the work is saved and stops.
  std::function<bool()> stop_requested{};
  /// Called on every rank before a checkpoint is written. It may throw, on every rank, to prevent
  /// it.
  std::function<void()> before_saving{};
};

/// Lets one job save its progress: a call of kmeans(), choose_k(), spectral(), bisect() or
/// partition(), whose options point here, and any neighbor_graph() before it. Such a call throws
/// Interrupted when it has saved and stops, SystemError if the time limit has passed before it
/// starts, and InputError if the checkpoint is damaged, or is of other data or options.
class Checkpoints {
 public:
  /// Collective.
  Checkpoints(MPI_Comm comm, CheckpointOptions options);
  ~Checkpoints();

 private:
  friend class jobs::Driver;

  std::unique_ptr<jobs::Checkpointer> checkpointer_;
};

}  // namespace rowflock
