#pragma once

#include <mpi.h>

#include <cstdint>
#include <optional>

#include "rowflock/graph.hpp"

// Test data with known answers. Each function is collective, gives each rank an even share of
// the rows, and makes the same data on any number of ranks.

namespace rowflock {

struct LabelledPoints {
  Matrix<double> points;
  Buffer<Label> labels;
};

struct LabelledGraph {
  Graph graph;
  Buffer<Label> labels;
};

struct CurveOptions {
  Index n = 1000;
  /// The standard deviation of the Gaussian noise. The curves have radius 1.
  double noise = 0.05;
  std::uint64_t seed = 0;
};

/// Two interleaved half circles.
LabelledPoints make_moons(MPI_Comm comm, const CurveOptions& options);

/// A circle inside another of twice its radius.
LabelledPoints make_circles(MPI_Comm comm, const CurveOptions& options);

struct BlobOptions {
  Index n = 1000;
  Index dim = 2;
  Label n_clusters = 3;
  /// The standard deviation within a blob, and that of the blobs' centres.
  double noise = 1;
  double spread = 10;
  std::uint64_t seed = 0;
};

LabelledPoints make_blobs(MPI_Comm comm, const BlobOptions& options);

struct BlockModelOptions {
  Index n = 1000;
  Label n_clusters = 3;
  /// The mean degree, and the share of it that leaves the block.
  double degree = 16;
  double mixing = 0.1;
  std::uint64_t seed = 0;
};

/// A random graph with planted blocks of equal size.
LabelledGraph make_block_model(MPI_Comm comm, const BlockModelOptions& options);

/// The first n vertices of a lattice filled in rows of `width`; labels mark the two halves. The
/// default width makes it twice as long as wide.
LabelledGraph make_grid(MPI_Comm comm, Index n, std::optional<Index> width = {});

}  // namespace rowflock
