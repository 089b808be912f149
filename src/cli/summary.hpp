#pragma once

#include "cli/options.hpp"
#include "cli/progress_display.hpp"
#include "comm/comm.hpp"
#include "core/stopwatch.hpp"

namespace rowflock::cli {

/// The options of every command.
struct CommonOptions {
  std::uint64_t seed = 0;
  bool quiet = false;
  bool json = false;
  std::string config;
  std::string jobs;

  void declare(Options& options);
};

/// Those of every command that writes files.
struct OutputOptions : CommonOptions {
  std::string path;
  bool overwrite = false;
  std::optional<Format> format;

  void declare(Options& options, const std::string& path_help =
                                     "Run folder (default: the first unused rowflock-run-N)");
};

/// What a command has to tell: summary.json, and a few lines for the terminal.
class Summary {
 public:
  Summary(const Invocation& invocation, const CommonOptions& options);

  Json& operator[](const std::string& key) { return facts_[key]; }
  bool has(const std::string& key) const { return facts_.contains(key); }
  const Comm& comm() const { return comm_; }
  std::uint64_t seed() const { return options_.seed; }
  Stopwatch& watch() { return watch_; }

  /// Adds a line to the terminal's summary.
  void show(std::string_view label, const std::string& text);
  /// Tells of a decision now, on standard error.
  void note(const std::string& text);

  /// The summary as JSON, with the times and the memory up to now. Collective.
  std::string conclude();
  /// Prints it, or the lines.
  void print();

 private:
  std::string dump() const;

  const CommonOptions& options_;
  std::unique_ptr<ProgressDisplay> display_;
  Comm comm_{MPI_COMM_WORLD};
  Stopwatch watch_;
  Json facts_;
  std::string lines_;
};

/// The first few of a list, for the terminal.
template <class T>
std::string first_few(const std::vector<T>& values);

}  // namespace rowflock::cli
