#pragma once

#include "cli/input.hpp"

namespace rowflock::cli {

/// An input that is a graph, or becomes one through its points' neighbours.
struct GraphInput {
  InputOptions file;
  NeighborOptions neighbors;

  void declare_points(Options& options);
  void declare_points_or_graph(Options& options);

  /// Reads the files, for a job that goes on to find this many eigenvectors.
  Input load(const Options& options, LongRun& run, Index eigenvectors);
  NeighborGraph& connect(const Input& input, LongRun& run) const;
  /// If the input is points, explains their clusters in the report. Returns them, if it is.
  std::optional<report::Clustering> explain(const Input& input, const Buffer<Label>& labels,
                                            const std::vector<Index>& sizes, Run& run) const;
  /// The input's own graph, or that of its points.
  Graph take_graph(Input& input, LongRun& run) const;
};

}  // namespace rowflock::cli
