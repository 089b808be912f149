#pragma once

#include <mpi.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "rowflock/checkpoints.hpp"
#include "rowflock/points.hpp"
#include "rowflock/timings.hpp"

namespace rowflock {

/// How starting centres are drawn.
enum class Seeding { kmeans_plus_plus, random };

enum class Solver {
  /// Alternating least squares: Lloyd's method, or with many centres and `refine`, Hartigan's.
  als,
  /// Gradient descent on C and on Z, relaxed to the simplex, from a random start. `init` and
  /// `refine` play no part.
  gradient_descent,
  /// Stochastic gradient steps on C. `max_iter` counts passes over the data, and `tol` is unused.
  minibatch,
};

struct KMeansOptions {
  Label n_clusters = 8;
  Solver solver = Solver::als;
  /// With `cosine`, rows and centres are scaled to unit length: spherical k-means.
  Metric metric = Metric::euclidean;
  /// One for each of this rank's rows, or none on any rank.
  std::span<const double> weights{};
  /// Bounds on the rows in each cluster. For `als` without weights.
  std::optional<Index> min_size{};
  std::optional<Index> max_size{};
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
  /// A resumed fit has the bits of one that never stopped.
  Checkpoints* checkpoints = nullptr;
  /// With `approximate`, a label need not be its row's nearest centre.
  Search search = Search::exact;
  /// How many centres to list for each row.
  Label n_nearest = 0;
  /// Whether gradient descent gives its relaxed Z, which then takes 4·n·k bytes.
  bool memberships = true;
  /// The most bytes that this process may hold; by default, its share of what the node, control
  /// group and ulimits allow. It bounds caches and samples, and never changes the result.
  std::optional<Index> memory{};
};

struct KMeansResult {
  /// The nearest centre of each of this rank's rows, size bounds aside.
  Buffer<Label> labels;
  /// This rank's part of the relaxed Zᵀ just before it was rounded. Gradient descent only.
  Matrix<float> memberships;
  /// C, the same on every rank, as are the members below.
  Matrix<double> centers;
  std::vector<Index> sizes;
  /// ‖X − ZᵀC‖² over every row, each times its weight.
  double inertia = 0;
  int iterations = 0;
  bool converged = false;
  /// The loss at each step of the last run over all rows, and then the inertia.
  std::vector<double> loss_curve;
  Timings seconds;
  /// Whether `iterations` are rounds of Hartigan's method.
  bool by_hartigan = false;
  /// How often the refinement tried other places for some centres.
  Index refinement_trials = 0;
  /// For this rank's rows, the `n_nearest` nearest centres, nearest first, and the distances to
  /// them: Euclidean, or 1 − cos.
  Matrix<Label> nearest;
  Matrix<double> distances;
  /// Of an approximate search: on a sample of the rows, the share of their nearest centres that it
  /// found.
  std::optional<double> recall;
  /// For each of this rank's rows, its share of the inertia.
  Buffer<double> costs;
};

/// As in KMeansOptions.
struct PredictOptions {
  Search search = Search::exact;
  Label n_nearest = 0;
  std::optional<Index> memory{};
  /// If not, the result may lack `costs` and `inertia`, and comes sooner.
  bool needs_costs = true;
};

/// Factorizes X ≈ ZᵀC. Collective; `points` holds this rank's rows and may be empty. The result
/// has the same bits on any number of ranks and any instruction set.
/// Throws InputError on every rank if a value is not finite or k exceeds the distinct rows.
KMeansResult kmeans(MPI_Comm comm, DataView points, const KMeansOptions& options);

struct KMeansChoice {
  struct Trial {
    Label k;
    double inertia;
    double silhouette;
  };

  KMeansResult best;
  std::vector<Trial> trials;
};

/// Runs kmeans() for each k from `options.n_clusters` to `most`, and keeps the fit with the best
/// silhouette, taken on a sample. Collective.
KMeansChoice choose_k(MPI_Comm comm, DataView points, const KMeansOptions& options, Label most);

/// Gives each row its nearest centre; with `cosine`, the centres may have any length. Fills in the
/// labels, sizes and inertia, and what `options` ask for. Collective.
KMeansResult predict(MPI_Comm comm, DataView points, const Matrix<double>& centers,
                     Metric metric = Metric::euclidean, const PredictOptions& options = {});

}  // namespace rowflock
