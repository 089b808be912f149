#pragma once

#include "comm/memory.hpp"
#include "rowflock/io.hpp"
#include "rowflock/kmeans.hpp"

// What the jobs cost in memory.

namespace rowflock::jobs {

Footprint kmeans_footprint(const KMeansOptions& options, Label most_k);

/// Of a neighbour search, if the input is points, and of so many eigenvectors.
Footprint graph_footprint(const NeighborOptions& options, Index eigenvectors);

/// In bytes: what is spread over the ranks, and what each node holds whole.
struct Cost {
  double spread;
  double on_each = 0;
};

/// A job together with its input.
Cost on_dense_points(const Footprint& job, double rows, double cols, double bytes_per_value);
Cost on_sparse_points(const Footprint& job, double rows, double cols, double entries);
Cost on_graph(const Footprint& job, double vertices, double entries);

}  // namespace rowflock::jobs
