#include "storage/journal.hpp"

#include <sstream>

#include "rowflock/staged_files.hpp"

namespace rowflock {

Checkpoints::Checkpoints(MPI_Comm comm, CheckpointOptions options)
    : journal_(std::make_unique<Journal>(comm, std::move(options))) {}

Checkpoints::~Checkpoints() = default;

Kept::Kept(Journal* journal, std::string name, Describe describe)
    : journal_(journal),
      name_(std::move(name)),
      describe_(std::move(describe)),
      restored_(journal != nullptr && journal->restore(name_, describe_)) {
  if (journal_ != nullptr) journal_->alive_.push_back(this);
}

Kept::~Kept() {
  if (journal_ != nullptr) std::erase(journal_->alive_, this);
}

Journal::Journal(MPI_Comm comm, CheckpointOptions options)
    : comm_(comm), options_(std::move(options)) {
  if (options_.every.value_or(0) < 0) refuse("--checkpoint-every must not be negative");
  if (options_.time_limit.value_or(0) < 0) refuse("--time-limit must not be negative");
  std::error_code absent;
  if (!options_.resume || !comm_.any(std::filesystem::exists(options_.file, absent))) return;
  resumed_ = Archive::open(comm_, options_.file);
  read_next_name();
}

double Journal::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void Journal::read_next_name() {
  next_name_.clear();
  if (resumed_->exhausted()) {
    resumed_.reset();
  } else {
    resumed_->shared(next_name_);
  }
}

bool Journal::restore(const std::string& name, const Describe& describe) {
  if (!resumed_ || next_name_ != name) return false;
  comm_.report({"resuming"});
  describe(*resumed_);
  read_next_name();
  return true;
}

std::unique_ptr<Kept> Journal::identify(const std::string& job,
                                        std::function<std::string()> facts) {
  const std::string path = options_.file.string();
  if (resumed_ && next_name_ != job)
    refuse("cannot resume from {}: it holds {}, and this job starts {}", path, next_name_, job);
  const bool is_first = alive_.empty();
  auto kept = std::make_unique<Kept>(
      this, job, [path, facts = std::move(facts), known = std::string()](Archive& archive) mutable {
        if (known.empty()) known = facts();
        std::string saved = known;
        archive.shared(saved);
        std::istringstream then(saved);
        std::istringstream now(known);
        for (std::string old, own; std::getline(then, old) && std::getline(now, own);) {
          if (old != own)
            refuse("cannot resume from {}: it is for {}, and this job has {}", path, old, own);
        }
      });
  last_asked_ = seconds();
  if (is_first && options_.time_limit && comm_.any(last_asked_ >= *options_.time_limit))
    throw SystemError("the time limit passed before the work could start; no progress was made");
  return kept;
}

bool Journal::is_due() {
  enum Need { nothing, saving, stopping };
  const double now = seconds();
  step_seconds_ = std::max(now - last_asked_, step_seconds_ / 2);
  last_asked_ = now;
  int need = options_.every && now - last_saved_ >= *options_.every ? saving : nothing;
  if (const auto limit = options_.time_limit) {
    // Another step, a checkpoint and the job's end must all still fit.
    if (now + 1.5 * step_seconds_ + 2 * save_seconds_ + std::min(*limit / 20, 30.0) >= *limit)
      need = stopping;
  }
  if (options_.stop_requested && options_.stop_requested()) need = stopping;
  need = comm_.max(need);
  stopping_ = need == stopping;
  return need != nothing;
}

void Journal::save() {
  comm_.report({"saving a checkpoint"});
  const double before = seconds();
  if (options_.before_saving) options_.before_saving();
  StagedFiles staged(comm_.raw(), options_.file.parent_path());
  {
    Archive archive = Archive::create(comm_, staged.add(options_.file.filename()));
    for (const Kept* kept : alive_) {
      std::string name = kept->name_;
      archive.shared(name);
      kept->describe_(archive);
    }
    archive.finish();
  }
  staged.publish();
  last_saved_ = last_asked_ = seconds();
  save_seconds_ = last_saved_ - before;
  if (stopping_)
    throw Interrupted(
        fmt::format("stopped, with the progress saved in {}", options_.file.string()));
}

}  // namespace rowflock
