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
  void adopt(const std::string& name, Input& input) override;

 private:
  /// How the finished run differs from this one; empty if it does not.
  std::string difference(const Json& finished);

  const Options& given_;
  const LongRunOptions& options_;
  Checkpoints checkpoints_;
};

}  // namespace rowflock::cli
