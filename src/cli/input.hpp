#pragma once

#include "cli/run.hpp"

namespace rowflock::cli {

/// The input file, and how to read it.
struct InputOptions {
  std::string path;
  ReadOptions read;

  void declare(Options& options, const std::string& help);
  void declare_table(Options& options);
  void declare_graph(Options& options);

  Input load_points(Run& run, bool keep_sparse) const;

  /// Runs work on the input's content, and puts the file's name in front of what it refuses.
  template <class Work>
  auto naming_file(Work work) const {
    try {
      return work();
    } catch (const InputError& error) {
      throw InputError(path + ": " + error.what());
    }
  }
};

void declare_metric(Options& options, Metric& metric);

/// An input that is a graph, or becomes one through its points' neighbours.
struct GraphInput {
  InputOptions file;
  NeighborOptions neighbors;

  void declare_points(Options& options);
  void declare_points_or_graph(Options& options);

  NeighborGraph connect(const Input& input, Run& run) const;
  /// The graph, and the points if it was made from any.
  std::pair<Graph, std::optional<Points>> load(const Invocation& invocation, Run& run) const;
};

void declare_eigen_options(Options& options, Laplacian& laplacian, EigenOptions& eigen);

void describe(const GraphFacts& graph, const Spectrum& spectrum, Run& run);

}  // namespace rowflock::cli
