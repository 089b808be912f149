#pragma once

#include "comm/memory.hpp"
#include "rowflock/kmeans.hpp"

// What the jobs cost in memory.

namespace rowflock::jobs {

/// What k-means cannot do without, besides its rows. These are never below the real peak.
Footprint kmeans_footprint(const KMeansOptions& options, Label most_k, bool is_weighted);
Footprint predict_footprint(const PredictOptions& options, Metric metric, Index k);

/// The rows of the largest sample that a fit draws.
double sample_rows(double rows, double cols, Label k);

/// Of a neighbour search, if the input is points, and of so many eigenvectors. It is a low
/// estimate.
Footprint graph_footprint(const NeighborOptions& options, Index eigenvectors);

/// A job on points, without the points.
MemoryCost on_points(const Footprint& job, double rows, double cols, bool is_sparse);
/// A job together with its graph.
MemoryCost on_graph(const Footprint& job, double vertices, double entries);

}  // namespace rowflock::jobs
