#pragma once

#include <memory>
#include <optional>
#include <utility>

namespace rowflock {

/// What a step can be busy with.
enum class Task {
  seeding,
  refining_centers,
  iterating,
  bounding_sizes,
  scoring,
  finding_neighbors,
  weighing_edges,
  finding_components,
  ordering,
  coarsening,
  warm_start,
  lobpcg,
  krylov_schur,
  assigning,
  finding_periphery,
  splitting,
  refining_cut,
};

/// Where a job stands before its next step.
struct Status {
  Task task{};
  /// The share of the task's most work that is done; negative if that is not known.
  double fraction = -1;
  /// The latest loss or residual, if the task has one.
  std::optional<double> measure{};
};

/// Long work, done in steps. A job works on a plain state struct that its caller owns, and a new
/// job on that state goes on where the last one stood, on any number of ranks. Its constructor
/// therefore takes the rows of the state however they lie on the ranks. Everything but status() is
/// collective.
template <class Result>
class Job {
 public:
  Job() = default;
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  virtual ~Job() = default;

  /// Does a short piece of the work. The last step returns the result.
  virtual std::optional<Result> step() = 0;

  virtual Status status() const { return {}; }

  /// Brings the state up to date, if the job works on part of it in another form.
  virtual void update_state() {}
};

template <class Result>
using JobPointer = std::unique_ptr<Job<Result>>;

/// For a job that is short enough to be one step of another.
template <class Result>
Result run_to_end(const JobPointer<Result>& job) {
  for (;;) {
    if (std::optional<Result> result = job->step()) return *std::move(result);
  }
}

/// Steps a job that is part of another, and drops it when it ends. `start()` makes it if need be.
template <class Result, class Start>
std::optional<Result> step_part(JobPointer<Result>& part, Start start) {
  if (!part) part = start();
  std::optional<Result> result = part->step();
  if (result) part.reset();
  return result;
}

}  // namespace rowflock
