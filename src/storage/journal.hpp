#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include "rowflock/checkpoints.hpp"
#include "storage/archive.hpp"

// A checkpoint is a snapshot of the call stack. Each function on it declares its variables as Kept,
// and a checkpoint holds all that are alive, outermost first. A resumed job takes the same path,
// and each Kept finds its values as it is constructed. So work that is done must be skipped, by a
// kept counter or by a Milestone. A null Journal keeps nothing. Everything is collective.
//
// The names and contents of what is kept are the file format: see Archive::version.

namespace rowflock {

using Describe = std::function<void(Archive&)>;

class Kept {
 public:
  Kept(Journal* journal, std::string name, Describe describe);
  Kept(const Kept&) = delete;
  Kept& operator=(const Kept&) = delete;
  ~Kept();

  bool restored() const { return restored_; }

 private:
  friend class Journal;

  Journal* journal_;
  std::string name_;
  Describe describe_;
  bool restored_;
};

class Journal {
 public:
  Journal(MPI_Comm comm, CheckpointOptions options);

  /// Call this only after new work, so that a job that stops has always come further.
  bool is_due();
  /// Throws Interrupted if the job is to stop.
  void save();

  /// Reads the next part of the checkpoint, if it has this name.
  bool restore(const std::string& name, const Describe& describe);

  /// Leaves the parts that have not been read yet unused.
  void drop_rest() { resumed_.reset(); }

  /// Facts about the data and options, a line each. Throws InputError if the checkpoint has others.
  /// They are worked out only when a checkpoint is read or written, and then once.
  std::unique_ptr<Kept> identify(const std::string& job, std::function<std::string()> facts);

  /// Keeps something alive for as long as the journal.
  void hold(std::shared_ptr<void> thing) { held_.push_back(std::move(thing)); }

 private:
  friend class Kept;

  double seconds() const;
  void read_next_name();

  Comm comm_;
  CheckpointOptions options_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::optional<Archive> resumed_;
  std::string next_name_;
  std::vector<const Kept*> alive_;
  double last_saved_ = 0;
  double last_asked_ = 0;
  double step_seconds_ = 0;
  double save_seconds_ = 0;
  bool stopping_ = false;
  std::vector<std::shared_ptr<void>> held_;
};

/// A point after new work at which all that is kept is consistent.
inline void safe_point(Journal* journal) {
  if (journal != nullptr && journal->is_due()) journal->save();
}

inline std::unique_ptr<Kept> identify(Journal* journal, const std::string& job,
                                      std::function<std::string()> facts) {
  return journal != nullptr ? journal->identify(job, std::move(facts)) : nullptr;
}

/// The result of a piece of work that a resumed job does not repeat.
template <class T>
class Milestone {
 public:
  template <class Work, class DescribeValue>
  Milestone(Journal* journal, const std::string& name, Work work, DescribeValue describe) {
    const Describe whole = [this, describe](Archive& archive) { describe(archive, value); };
    const bool reached = journal != nullptr && journal->restore(name, whole);
    if (!reached) value = work();
    kept_.emplace(journal, name, whole);
    if (!reached) safe_point(journal);
  }

  /// For a value that is the same on every rank.
  template <class Work>
  Milestone(Journal* journal, const std::string& name, Work work)
      : Milestone(journal, name, work, [](Archive& archive, T& kept) { archive.shared(kept); }) {}

  T value;

 private:
  std::optional<Kept> kept_;
};

}  // namespace rowflock
