#pragma once

#include "cli/run.hpp"

namespace rowflock::cli {

/// The options of every command that can stop and go on later.
struct LongRunOptions : OutputOptions {
  CheckpointOptions checkpoints;

  void declare(Options& options);
};

/// --resume has found the same run finished.
class AlreadyFinished : public Error {
 public:
  using Error::Error;
};

/// A run with checkpoints.
class LongRun final : public Run {
 public:
  LongRun(const Invocation& invocation, const LongRunOptions& options);

  Checkpoints* checkpoints() { return &checkpoints_; }

  /// Throws AlreadyFinished, or InputError, if the folder's finished run is not to be replaced.
  /// `further` is this rank's part of any other data that the result depends on.
  void stop_if_finished(const Input& input,
                        std::initializer_list<std::span<const double>> further = {});

 private:
  /// How the finished run differs from this one; empty if it does not.
  std::string difference(const Json& finished);

  /// Whether a file that the options name is newer than the finished run.
  bool files_changed();

  const Options& given_;
  const LongRunOptions& options_;
  Checkpoints checkpoints_;
};

}  // namespace rowflock::cli
