#include "jobs/checkpointer.hpp"

#include "jobs/arrays.hpp"
#include "storage/staged_files.hpp"

namespace rowflock {

Checkpoints::Checkpoints(MPI_Comm comm, CheckpointOptions options)
    : checkpointer_(std::make_unique<jobs::Checkpointer>(comm, std::move(options))) {}

Checkpoints::~Checkpoints() = default;

namespace jobs {
namespace {

/// Before the time limit there must be room for a step and a checkpoint that take this much longer
/// than the last ones, and for the job's end: this part of the limit, up to so many seconds.
constexpr double step_margin = 1.5;
constexpr double save_margin = 2;
constexpr double end_share = 0.05;
constexpr double end_seconds = 30;

}  // namespace

Checkpointer::Checkpointer(MPI_Comm comm, CheckpointOptions options)
    : comm_(comm), options_(std::move(options)) {
  if (options_.every.value_or(0) < 0) refuse("`every` must not be negative");
  if (options_.time_limit.value_or(0) < 0) refuse("`time_limit` must not be negative");
  std::error_code absent;
  if (options_.resume && comm_.any(std::filesystem::exists(options_.file, absent)))
    resumed_ = Archive::open(comm_, options_.file);
}

double Checkpointer::seconds() const {
  return steady_seconds() - start_;
}

void Checkpointer::begin(const Identity& identity, const ListArrays& arrays) {
  if (resumed_) {
    const auto& saved = resumed_->contents().jobs;
    identity.check(saved[jobs_begun_][0], saved[jobs_begun_][1], options_.file);
    comm_.report({"resuming"});
    arrays(*resumed_);
    if (jobs_begun_ + 1 == saved.size()) std::exchange(resumed_, {})->check_all_read();
  }
  last_asked_ = seconds();
  if (jobs_begun_++ == 0 && options_.time_limit && comm_.any(last_asked_ >= *options_.time_limit))
    throw SystemError("the time limit passed before the work could start; no progress was made");
}

bool Checkpointer::is_due() {
  enum Need { nothing, saving, stopping };
  const double now = seconds();
  step_seconds_ = std::max(now - last_asked_, step_seconds_ / 2);
  last_asked_ = now;
  if (!has_progressed_) return false;
  int need = options_.every && now - last_saved_ >= *options_.every ? saving : nothing;
  if (const auto limit = options_.time_limit) {
    const double needed = step_margin * step_seconds_ + save_margin * save_seconds_ +
                          std::min(end_share * *limit, end_seconds);
    if (now + needed >= *limit) need = stopping;
  }
  if (options_.stop_requested && options_.stop_requested()) need = stopping;
  need = comm_.max(need);
  is_stopping_ = need == stopping;
  return need != nothing;
}

void Checkpointer::save(const Identity& identity, const ListArrays& arrays,
                        const std::function<Graph()>& graph) {
  comm_.report({"saving a checkpoint"});
  const double before = seconds();
  if (options_.before_saving) options_.before_saving();
  StagedFiles staged(comm_.raw(), options_.file.parent_path());
  Archive archive = Archive::create(comm_, staged.add(options_.file.filename()));
  if (search) {
    archive.contents().jobs.push_back({search->identity.job(), search->identity.facts()});
    Graph& held = search->state.found.graph;
    if (graph) held = graph();
    list_arrays(archive, search->state);
    if (graph) held = {{}, {}, {}};
  }
  archive.contents().jobs.push_back({identity.job(), identity.facts()});
  arrays(archive);
  archive.finish();
  staged.publish();
  last_saved_ = last_asked_ = seconds();
  save_seconds_ = last_saved_ - before;
  if (is_stopping_)
    throw Interrupted(
        fmt::format("stopped, with the progress saved in {}", options_.file.string()));
}

}  // namespace jobs
}  // namespace rowflock
