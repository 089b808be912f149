#pragma once

#include "cli/long_run.hpp"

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
  std::string name() const {
    return paths.size() == 1 ? paths[0] : paths[0] + " … " + paths.back();
  }

  /// Prepares the points as an earlier run did, where the options do not say otherwise.
  void follow(const Preparation& earlier, const Options& options);

  /// Reads the files, and prepares points as the options say for this metric.
  Input load(const Options& options, Run& run, Metric metric);

  /// Runs work on the input's content, and puts the file's name in front of what it refuses.
  template <class Work>
  auto naming_file(Work work) const {
    try {
      return work();
    } catch (const InputError& error) {
      throw InputError(name() + ": " + error.what());
    }
  }

 private:
  void scale(Input& input, Run& run);
};

constexpr const char* points_help =
    "Points: .npy, Parquet, HDF5, AnnData or NetCDF (FILE:/NAME), .fbin and the like, text or .mtx";

void declare_metric(Options& options, Metric& metric);

/// An input that is a graph, or becomes one through its points' neighbours.
struct GraphInput {
  InputOptions file;
  NeighborOptions neighbors;

  void declare_points(Options& options);
  void declare_points_or_graph(Options& options);

  /// Reads the files, for a job that goes on to find this many eigenvectors.
  Input load(const Options& options, LongRun& run, Index eigenvectors);
  NeighborGraph& connect(const Input& input, LongRun& run) const;
  /// If the input is points, puts their clusters into the report. Returns whether it is.
  bool explain(const Input& input, const Buffer<Label>& labels, const std::vector<Index>& sizes,
               Run& run) const;
  /// The input's own graph, or that of its points.
  Graph take_graph(Input& input, LongRun& run) const;
};

void declare_eigen_options(Options& options, Laplacian& laplacian, EigenOptions& eigen);

void describe(const GraphFacts& graph, const Spectrum& spectrum, Run& run);

}  // namespace rowflock::cli
