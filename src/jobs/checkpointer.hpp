#pragma once

#include "core/stopwatch.hpp"
#include "jobs/archive.hpp"
#include "jobs/identity.hpp"
#include "neighbors/job.hpp"
#include "rowflock/checkpoints.hpp"

namespace rowflock::jobs {

using ListArrays = std::function<void(Archive&)>;

/// Decides when to save and to stop, and keeps the checkpoint file. Everything is collective.
class Checkpointer {
 public:
  Checkpointer(MPI_Comm comm, CheckpointOptions options);

  /// Loads the job's arrays, if the checkpoint has come as far as this job.
  void begin(const Identity& identity, const ListArrays& arrays);

  /// The facts of the first job in the checkpoint that is being resumed, or none.
  std::string first_facts() { return resumed_ ? resumed_->contents().jobs[0][1] : ""; }

  /// No checkpoint is due before this is called, so a job that stops has always come further.
  void note_progress() { has_progressed_ = true; }
  bool is_due();
  /// `graph`, if set, stands in for that of `search`. Throws Interrupted if the job is to stop.
  void save(const Identity& identity, const ListArrays& arrays,
            const std::function<Graph()>& graph);

  /// A finished neighbour search, which goes into all later checkpoints.
  struct Search {
    Identity identity;
    neighbors::State state;
  };
  std::optional<Search> search;

 private:
  double seconds() const;

  Comm comm_;
  CheckpointOptions options_;
  double start_ = steady_seconds();
  /// Until all its jobs have begun.
  std::optional<Archive> resumed_;
  std::size_t jobs_begun_ = 0;
  double last_saved_ = 0;
  double last_asked_ = 0;
  double step_seconds_ = 0;
  double save_seconds_ = 0;
  bool has_progressed_ = false;
  bool is_stopping_ = false;
};

}  // namespace rowflock::jobs
