#pragma once

#include <mpi.h>

#include <cstdint>
#include <vector>

#include "rowflock/graph.hpp"

namespace rowflock {

struct PartitionOptions {
  /// K.
  Label n_parts = 2;
  /// E: each part weighs at most (1 + E)·⌈N/K⌉, where N is the total vertex weight. The mean is
  /// rounded up by no more than the heaviest vertex.
  double balance = 0.03;
  std::uint64_t seed = 0;
  Checkpoints* checkpoints = nullptr;
};

/// All but the labels and the sample are the same on every rank.
struct PartitionResult {
  /// For each of this rank's vertices, from 0 to K − 1.
  Buffer<Label> labels;
  /// The number of vertices in each part, their weight, and the most that was allowed.
  std::vector<Index> sizes;
  std::vector<double> part_weights;
  double weight_limit = 0;
  double cut_weight = 0;
  /// The sum over the vertices of how many other parts each has a neighbour in.
  Index communication_volume = 0;
  Index edges = 0;
  Timings seconds;
  /// For a picture: some of this rank's vertices, with coordinates that keep neighbours close.
  Matrix<double> sample;
  Buffer<Label> sample_labels;
};

/// Cuts the graph into K parts that are not empty and not too heavy, along as little edge weight as
/// it can. A graph that is moved in gives up its memory. Collective. Throws InputError on every
/// rank if W is not symmetric and non-negative, or the balance is not met.
PartitionResult partition(MPI_Comm comm, Graph graph, const PartitionOptions& options);

}  // namespace rowflock
