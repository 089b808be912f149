#pragma once

#include <mpi.h>

#include <optional>

#include "rowflock/checkpoints.hpp"
#include "rowflock/points.hpp"
#include "rowflock/timings.hpp"

namespace rowflock {

/// One rank's rows of the similarity matrix W, in compressed sparse row form. Global row order
/// is rank order, and a rank may hold no rows. W is symmetric and non-negative.
struct Graph {
  /// Row i's entries are those from `offsets[i]` up to `offsets[i + 1]`.
  Buffer<Index> offsets{0};
  /// Global column numbers, from 0.
  Buffer<Index> neighbors;
  Buffer<double> weights;
  /// One for each row, or none at all.
  Buffer<double> vertex_weights{};
  /// Likewise: the lowest vertex that stands for the same point. spectral() labels them alike.
  Buffer<Index> first_copies{};

  Index rows() const { return std::ssize(offsets) - 1; }
};

/// The caller's own rows of W, as SciPy, PETSc or METIS hold them. It can be passed for a Graph,
/// and its arrays are only read.
struct GraphView {
  using Indices = std::variant<std::span<const std::int32_t>, std::span<const std::int64_t>>;

  /// One more than this rank's rows. They need not start at 0, so a rank can pass its rows of a
  /// larger matrix.
  Indices offsets;
  /// Global column numbers, from 0, in any order within a row.
  Indices neighbors;
  /// Empty: every edge weighs 1.
  std::variant<std::span<const double>, std::span<const float>> weights{};
  std::span<const double> vertex_weights{};

  /// Arrays that do not fit together give a Graph that every call refuses.
  operator Graph() const;
};

struct Edge {
  Index from;
  Index to;
  double weight;
};

/// Builds W from undirected edges held by any ranks. A pair that is listed more than once, in
/// either direction, gets its largest weight; loops and zero weights are dropped. Collective.
/// Throws InputError on every rank for a vertex out of range or a negative weight.
Graph graph_from_edges(MPI_Comm comm, Index n_vertices, Buffer<Edge> edges);

/// How the distance d between neighbours i and j becomes a weight.
enum class Affinity {
  /// A Gaussian scaled by the two points' own neighbour distances.
  local,
  /// A Gaussian with one scale for all points.
  gaussian,
  binary,
};

struct NeighborOptions {
  /// Excludes the point itself. With fewer other points than this, all of them are neighbours.
  int n_neighbors = 10;
  Metric metric = Metric::euclidean;
  Affinity affinity = Affinity::local;
  Search search = Search::automatic;
  std::uint64_t seed = 0;
};

struct NeighborGraph {
  /// W has an edge wherever either point is a neighbour of the other. Rows lie as the points do.
  Graph graph;
  /// The global rows of each local point's neighbours, nearest first, lowest row first in a tie.
  Matrix<Index> neighbors;
  /// After an approximate search, the share of true neighbours found for a sample of the points.
  std::optional<double> recall;
  Timings seconds;
  /// To each of `neighbors`: Euclidean, or 1 − cos.
  Matrix<double> distances;
};

/// The nearest-neighbour graph of the points. Collective; `points` may be empty, and are no source.
/// Sparse ones are searched exactly, whatever the options say.
/// Throws InputError on every rank if a value is not finite or there is only one point.
NeighborGraph neighbor_graph(MPI_Comm comm, DataView points, const NeighborOptions& options = {});

/// The neighbour graph of points that are known by this rank's rows of a square matrix of
/// distances. A sparse one holds only those that may be neighbours. Of the options, `n_neighbors`
/// and `affinity` apply. Collective. Throws InputError on every rank for a negative entry, or one
/// on the diagonal.
Graph distance_graph(MPI_Comm comm, DataView distances, const NeighborOptions& options = {});

/// neighbor_graph(), or what `checkpoints` hold of it. They own the result, and put it, as it then
/// stands, into all their later files; `points` must stay valid for those. Its graph may be moved
/// into spectral(), bisect() or partition().
NeighborGraph& neighbor_graph(MPI_Comm comm, DataView points, const NeighborOptions& options,
                              Checkpoints& checkpoints);

}  // namespace rowflock
