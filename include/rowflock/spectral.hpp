#pragma once

#include <mpi.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rowflock/graph.hpp"

namespace rowflock {

enum class Laplacian {
  /// D − W
  unnormalized,
  /// I − D^−½ W D^−½
  symmetric,
  /// I − D⁻¹W
  random_walk,
};

struct EigenOptions {
  /// Each unit eigenvector meets ‖Lv − λv‖ ≤ tol·λ, with a floor at rounding error.
  double tol = 1e-4;
  /// Run Krylov-Schur on the assembled matrix, without a preconditioner: from random vectors, on
  /// the rows as they are given.
  bool plain = false;
  /// Command-line words for PETSc and SLEPc, such as "-eps_view".
  std::vector<std::string> petsc_arguments{};
};

/// What the eigensolver found. The same on every rank.
struct Spectrum {
  /// Ascending, zeros included.
  std::vector<double> eigenvalues;
  /// ‖Lv − λv‖ for each, computed afresh on L.
  std::vector<double> residuals;
  /// The method that met the tolerance: "lobpcg", or one of SLEPc's by its name, such as
  /// "krylovschur"; "none" if the components alone gave the answer.
  std::string eigensolver = "none";
  /// τ, if the operator was I − (D + τ)^−½ W (D + τ)^−½.
  double regularization = 0;
  /// Products of L with a vector, in the warm start and in Krylov-Schur.
  Index start_applications = 0;
  Index solver_applications = 0;
  /// Of the multigrid preconditioner; 1 if it had no coarse ones.
  Index levels = 0;
  /// Upper estimates of the next eigenvalues, from the solver's guard vectors.
  std::vector<double> next_eigenvalues;
  /// Products in LOBPCG, which takes the place of Krylov-Schur for many vectors.
  Index lobpcg_applications = 0;
};

/// The same on every rank.
struct GraphFacts {
  Index vertices = 0;
  Index edges = 0;
  Index components = 0;
  /// Of the largest components, descending.
  std::vector<Index> component_sizes;
};

/// Throws InputError if a graph with this many vertices, and at least this many entries of W, is
/// too large for PETSc's indices. Ask before a long neighbour search. The same on every rank.
void check_graph_size(MPI_Comm comm, Index vertices, Index entries);

/// Where the Fiedler vector is cut. `sweep` takes the least cut/(a·b), for sides of a and b
/// vertices.
enum class Split { sign, median, sweep };

struct BisectOptions {
  Laplacian laplacian = Laplacian::unnormalized;
  Split split = Split::sign;
  /// E: go on to the smallest cut found with each side at most (1 + E)·⌈N/2⌉ in weight, where N is
  /// the total vertex weight. The search starts from the median split, whatever `split` is.
  std::optional<double> balance{};
  EigenOptions eigen{};
  std::uint64_t seed = 0;
  Checkpoints* checkpoints = nullptr;
};

struct BisectResult {
  /// For each of this rank's vertices: 0 where q = +1, and 1 where q = −1.
  Buffer<Label> labels;
  /// This rank's part of the unit Fiedler vector, whose first clearly non-zero entry is positive.
  Buffer<double> fiedler;
  std::vector<Index> sizes;
  double cut_weight = 0;
  /// With `balance`: the cut weight of the median split, and the two sides' vertex weights.
  std::optional<double> cut_before;
  std::vector<double> side_weights;
  /// J = ½qᵀ(D − W)q, which is twice the cut weight.
  double cut_size = 0;
  /// No split into sides of these sizes cuts less weight. For D − W only.
  std::optional<double> lower_bound;
  GraphFacts graph;
  Spectrum spectrum;
  Timings seconds;
  /// For a picture: the Fiedler vector, and a rough next eigenvector if the solver had one.
  Matrix<double> coordinates;
};

/// Splits the graph in two along its Fiedler vector; a disconnected one between its components.
/// It works on one reordered copy of W, for which a graph that is moved in gives up its memory.
/// Collective. Throws on every rank: InputError if W is not symmetric and non-negative,
/// or no balanced split is found; ConvergenceError if the eigensolver misses its tolerance.
BisectResult bisect(MPI_Comm comm, Graph graph, const BisectOptions& options = {});

struct SpectralOptions {
  /// Unset: from 2 to `max_clusters`, at the widest gap in the spectrum.
  std::optional<Label> n_clusters = 8;
  Label max_clusters = 30;
  Laplacian laplacian = Laplacian::symmetric;
  /// τ, added to the degrees of a normalized Laplacian. Unset: 0, and if strays, hanging cliques or
  /// dangling paths claim eigenvectors, the graph is solved again without them.
  std::optional<double> regularization{};
  /// Labels need fewer digits than a Fiedler vector does.
  EigenOptions eigen{.tol = 1e-3};
  std::uint64_t seed = 0;
  Checkpoints* checkpoints = nullptr;
};

struct SpectralResult {
  /// For each of this rank's vertices. Clusters are numbered in order of their first vertex.
  Buffer<Label> labels;
  /// This rank's rows of the unit eigenvectors, one a column.
  Matrix<double> embedding;
  std::vector<Index> sizes{};
  GraphFacts graph{};
  Spectrum spectrum;
  Timings seconds{};
  /// The vertices that were left out of the eigenvectors, and took the label of what they hang
  /// from.
  Index strays = 0;
};

/// Clusters the vertices by k-means on the rows of the Laplacian's first eigenvectors.
/// Collective. Throws as bisect() does, and InputError if k exceeds the vertices.
SpectralResult spectral(MPI_Comm comm, Graph graph, const SpectralOptions& options);

/// A bounded sample of labelled points, from which new points get their labels.
struct Landmarks {
  Points points;
  Buffer<Label> labels;
  /// In place of `points`, if those were sparse.
  SparsePoints sparse_points{};
};

/// This rank's part of up to 50,000 rows or 16 million values, or 2 million entries of sparse rows.
/// Collective.
Landmarks choose_landmarks(MPI_Comm comm, DataView points, std::span<const Label> labels);

}  // namespace rowflock
