#pragma once

#include <mpi.h>

#include <cstdint>
#include <span>

#include "rowflock/graph.hpp"

// Measures of a clustering. Each function is collective, and takes this rank's labels, which may
// be any integers. They throw InputError on every rank if the labels do not fit the rows.

namespace rowflock {

/// Rows with this label have no cluster, and count in no score.
constexpr Index unlabelled = -1;

struct Agreement {
  /// The adjusted Rand index.
  double ari = 0;
  /// Mutual information over the mean of the two entropies.
  double nmi = 0;
};

Agreement compare_labels(MPI_Comm comm, std::span<const Index> labels,
                         std::span<const Index> truth);

struct PointScoreOptions {
  Metric metric = Metric::euclidean;
  /// The silhouette is taken among this many rows, if there are more.
  Index sample_size = 10'000;
  std::uint64_t seed = 0;
};

struct PointScores {
  /// About the clusters' means.
  double inertia = 0;
  double silhouette = 0;
  double davies_bouldin = 0;
};

PointScores score_points(MPI_Comm comm, DataView points, std::span<const Index> labels,
                         const PointScoreOptions& options = {});

struct GraphScores {
  double cut_weight = 0;
  /// The sum over clusters of the weight that leaves each, over its total degree.
  double normalized_cut = 0;
  double modularity = 0;
  /// The vertex weight of the heaviest cluster over the mean, less 1.
  double balance = 0;
  /// The sum over the vertices of how many other clusters each has a neighbour in.
  Index communication_volume = 0;
  /// The vertex weight of each cluster, in ascending order of label.
  std::vector<double> part_weights{};
};

GraphScores score_graph(MPI_Comm comm, const Graph& graph, std::span<const Index> labels);

}  // namespace rowflock
