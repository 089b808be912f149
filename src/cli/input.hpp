#pragma once

#include "cli/long_run.hpp"
#include "core/check.hpp"

namespace rowflock::cli {

/// The input files, and how to read them.
struct InputOptions {
  std::vector<std::string> paths;
  ReadOptions read;
  std::string columns;
  std::string memory;
  bool standardize = false;
  bool decimal_serves_other_file = false;
  /// What was applied to the points. Set beforehand, it is applied in place of `standardize`.
  std::optional<Scaling> scaling;

  void declare(Options& options, const std::string& help);
  void declare_table(Options& options);
  void declare_standardize(Options& options);
  void declare_memory(Options& options);
  void declare_graph(Options& options);

  /// For messages.
  std::string name() const;
  std::string as_graph() const;

  /// Prepares the points as an earlier run did, where the options do not say otherwise.
  void follow(const Preparation& earlier, const Options& options);

  /// Reads the files, and prepares points as the options say for this metric.
  Input load(const Options& options, Run& run, Metric metric);

  /// Runs work on the input's content, and puts the file's name in front of what it refuses.
  template <class Work>
  auto naming_file(Work work) const {
    return naming(name(), work);
  }

 private:
  void scale(Input& input, Run& run);
};

constexpr const char* points_help =
    "Points: .npy, Parquet, HDF5, AnnData or NetCDF (FILE:/NAME), .fbin and the like, text or .mtx";

void declare_match(Options& options, bool& matches_ids);
void declare_metric(Options& options, Metric& metric);

}  // namespace rowflock::cli
