#pragma once

#include <mpi.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "rowflock/points.hpp"
#include "rowflock/timings.hpp"

namespace rowflock {

/// How starting centres are drawn.
enum class Seeding { kmeans_plus_plus, random };

struct KMeansOptions {
  Label n_clusters = 8;
  Seeding init = Seeding::kmeans_plus_plus;
  /// Starting centres, the same on every rank, in place of `init`. Cluster i starts at row i.
  std::optional<Matrix<double>> initial_centers{};
  /// Independent starts; the one with the least inertia is kept.
  int n_init = 1;
  int max_iter = 300;
  /// Stop when the centres' summed squared shift is at most `tol` times the mean variance of the
  /// columns. With 0, stop when no label moves.
  double tol = 1e-4;
  /// Relocate badly placed centres for as long as that lowers the inertia.
  bool refine = true;
  std::uint64_t seed = 0;
};

struct KMeansResult {
  /// The nearest centre of each of this rank's rows.
  Buffer<Label> labels;
  /// C, the same on every rank, as are the members below.
  Matrix<double> centers;
  std::vector<Index> sizes;
  /// ‖X − ZᵀC‖² over every row.
  double inertia = 0;
  int iterations = 0;
  bool converged = false;
  Timings seconds;
};

/// Factorizes X ≈ ZᵀC. Collective; `points` holds this rank's rows and may be empty. The result
/// has the same bits on any number of ranks and any instruction set.
/// Throws InputError on every rank if a value is not finite or k exceeds the distinct rows.
KMeansResult kmeans(MPI_Comm comm, PointsView points, const KMeansOptions& options);

}  // namespace rowflock
