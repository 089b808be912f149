#include "jobs/driver.hpp"
#include "core/heap.hpp"

namespace rowflock::jobs {
namespace {

struct Description {
  /// The key of its time in a summary, and its name on a progress line.
  std::string_view key;
  std::string_view phase;
  std::string_view measure{};
  /// False if it only rebuilds what a resumed job must rebuild too.
  bool advances_state = true;
};

Description describe(Task task) {
  switch (task) {
    case Task::seeding:
      return {"seed", "seeding"};
    case Task::refining_centers:
      return {"refine", "refining", "loss"};
    case Task::iterating:
      return {"iterate", "iterating", "loss"};
    case Task::bounding_sizes:
      return {"balance", "bounding the sizes"};
    case Task::scoring:
      return {"silhouette", "scoring"};
    case Task::finding_neighbors:
      return {"neighbors", "finding neighbours"};
    case Task::weighing_edges:
      return {"affinity", "building the graph", {}, false};
    case Task::finding_components:
      return {"components", "finding components", {}, false};
    case Task::ordering:
      return {"reorder", "reordering", {}, false};
    case Task::coarsening:
      return {"coarsen", "coarsening", {}, false};
    case Task::warm_start:
      return {"warm_start", "eigenvectors"};
    case Task::lobpcg:
      return {"lobpcg", "eigenvectors", "residual"};
    case Task::krylov_schur:
      return {"krylov_schur", "Krylov-Schur", "residual"};
    case Task::assigning:
      return {"assign", "assigning"};
    case Task::finding_periphery:
      return {"periphery", "finding strays"};
    case Task::splitting:
      return {"split", "splitting", {}, false};
    case Task::refining_cut:
      return {"refine", "refining the cut", "cut"};
  }
  return {};
}

}  // namespace

Driver::Driver(MPI_Comm comm, Checkpoints* checkpoints)
    : comm_(comm),
      checkpointer_(checkpoints != nullptr ? checkpoints->checkpointer_.get() : nullptr) {
  comm_.report({"preparing"});
}

void Driver::begin_step(const Status& status) {
  check_cancelled();
  if (std::exchange(task_, status.task) != status.task) release_free_memory();
  const Description task = describe(status.task);
  comm_.report({task.phase, status.fraction, status.measure ? task.measure : "",
                status.measure.value_or(0)});
}

void Driver::record(Task task) {
  watch_.lap(describe(task).key);
  if (checkpointer_ != nullptr && describe(task).advances_state) checkpointer_->note_progress();
}

}  // namespace rowflock::jobs
