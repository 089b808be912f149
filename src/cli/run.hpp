#pragma once

#include "cli/options.hpp"

namespace rowflock::cli {

/// The options of every command that reports on its work.
struct ReportOptions {
  std::uint64_t seed = 0;
  bool quiet = false;
  bool json = false;

  void declare(Options& options);
};

/// Those of every command that writes files.
struct OutputOptions : ReportOptions {
  std::string path;
  bool overwrite = false;
  std::optional<Format> format;

  void declare(Options& options, const std::string& path_help =
                                     "Run folder (default: the first unused rowflock-run-N)");
};

/// What a command has to tell: summary.json, and a few lines for the terminal.
class Report {
 public:
  Report(const Invocation& invocation, const ReportOptions& options);

  Json& operator[](const std::string& key) { return facts_[key]; }
  std::uint64_t seed() const { return options_.seed; }
  Stopwatch& watch() { return watch_; }

  /// Adds a line to the terminal's summary.
  void show(std::string_view label, const std::string& text);
  /// Tells of a decision now, on standard error.
  void note(const std::string& text);

  /// The summary as JSON, with the times and the memory up to now. Collective.
  std::string conclude();
  /// Prints it, or the lines.
  void print() const;

 private:
  std::string dump() const;

  const ReportOptions& options_;
  Stopwatch watch_;
  Json facts_;
  std::string lines_;
};

/// A report and result files, in a run folder.
class Run : public Report {
 public:
  Run(const Invocation& invocation, const OutputOptions& options);

  RunFolder& folder() { return folder_; }

  /// Takes note of the input, whose IDs, format and row order the results follow.
  void adopt(const std::string& path, Input& input);

  /// One row for each input row, or a bounded array that every rank holds whole. In CSV, columns
  /// without `names` are called `prefix`0, `prefix`1, …
  void write_rows(const std::string& name, const ArrayView& array, const std::string& prefix);
  void write_shared(const std::string& name, ArrayView array, const std::string& prefix,
                    const std::vector<std::string>& names = {});
  void write_labels(const Buffer<Label>& labels, const std::vector<Index>& sizes);
  void write_landmarks(const Landmarks& landmarks);
  void write_graph(const Graph& graph);

  /// Completes the run folder, and prints the summary.
  void finish();

 private:
  void write(const std::string& name, const ArrayView& array, const std::string& prefix,
             std::vector<std::string> names, const RowIds& ids);

  RunFolder folder_;
  std::optional<Format> format_;
  RowIds ids_;
};

/// The sum over all ranks.
Index total(Index mine);

/// `prefix`0, `prefix`1, …
std::vector<std::string> numbered(const std::string& prefix, Index count);

/// The first few of a list, for the terminal.
template <class T>
std::string first_few(const std::vector<T>& values);

}  // namespace rowflock::cli
