#pragma once

#include "core/stopwatch.hpp"
#include "jobs/arrays.hpp"
#include "jobs/checkpointer.hpp"

namespace rowflock::jobs {

/// Runs one job to its end. It alone knows of progress, timings and checkpoints. Everything is
/// collective.
class Driver {
 public:
  /// `checkpoints` may be null.
  Driver(MPI_Comm comm, Checkpoints* checkpoints);

  const Comm& comm() const { return comm_; }
  /// Null if the job saves nothing.
  Checkpointer* checkpointer() { return checkpointer_; }
  const Timings& seconds() const { return watch_.phases(); }
  /// Counts the time since the job's end.
  void lap(std::string_view phase) { watch_.lap(phase); }

  /// Takes `state` from the checkpoint, if there is one, and steps the job that `start()` makes on
  /// that state. Throws InputError if the checkpoint is of another job, and Interrupted if this one
  /// has been saved and is to stop.
  template <class State, class Start>
  auto run(const Identity& identity, State& state, Start start) {
    const ListArrays arrays = [&](Archive& archive) { list_arrays(archive, state); };
    if (checkpointer_ != nullptr) checkpointer_->begin(identity, arrays);
    const auto job = start();
    watch_.lap("prepare");
    for (;;) {
      const Status status = job->status();
      begin_step(status);
      auto result = job->step();
      if (after_step) after_step();
      record(status.task);
      if (result) return *std::move(result);
      if (checkpointer_ == nullptr || !checkpointer_->is_due()) continue;
      job->update_state();
      checkpointer_->save(identity, arrays, saved_graph);
      watch_.lap("checkpoint");
    }
  }

  /// Sees each step before its state is saved or its result returned.
  std::function<void()> after_step;

  /// If W was moved out of the checkpoints' neighbour search into this job, this returns a copy.
  std::function<Graph()> saved_graph;

 private:
  void begin_step(const Status& status);
  void record(Task task);

  Stopwatch watch_;
  Comm comm_;
  Checkpointer* checkpointer_;
  std::optional<Task> task_;
};

}  // namespace rowflock::jobs
