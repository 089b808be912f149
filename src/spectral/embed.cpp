#include "spectral/embed.hpp"

#include <cmath>
#include <limits>

#include "eigen/dense.hpp"
#include "eigen/krylov_schur.hpp"
#include "graph/locality.hpp"
#include "graph/renumbering.hpp"
#include "spectral/heavy_edges.hpp"
#include "storage/checksum.hpp"

namespace rowflock {
namespace {

/// Moves rows between the caller's order and the solver's.
struct Order {
  Index given_rows;
  /// Null if they are the same.
  const Renumbering* renumbering;

  void to_solver(Matrix<double>& rows) const {
    if (renumbering != nullptr) rows.values = renumbering->forward(rows.values, rows.cols);
    rows.rows = std::ssize(rows.values) / rows.cols;
  }
  void to_given(Matrix<double>& rows) const {
    if (renumbering != nullptr) rows.values = renumbering->backward(rows.values, rows.cols, 0.0);
    rows.rows = given_rows;
  }
};

eigen::Problem pose(const eigen::Level& level, std::span<const Label> pieces, Label n_pieces,
                    const EmbedRequest& request) {
  const LocalGraph& graph = level.graph();
  const Comm& comm = graph.comm();
  Buffer<double> scales(graph.halo.n_local(), 1.0);
  double norm_bound = 0;
  double least_scale = std::numeric_limits<double>::infinity();
  double most_scale = 0;
  for (Index v = 0; v < graph.rows(); ++v) {
    const double diagonal = level.diagonal()[v];
    // An isolated vertex keeps a zero row, and so counts as a component under every Laplacian.
    if (request.laplacian != Laplacian::unnormalized && diagonal > 0)
      scales[v] = 1 / std::sqrt(diagonal);
    norm_bound = std::max(norm_bound, 2 * diagonal * scales[v] * scales[v]);
    least_scale = std::min(least_scale, scales[v]);
    most_scale = std::max(most_scale, scales[v]);
  }
  graph.halo.update(scales.data());
  norm_bound = comm.max(norm_bound);
  if (norm_bound > 0 && norm_bound < 1e-100)
    refuse("the weights are all below 1e-100; scale them up");
  eigen::Tolerance tolerance{request.eigen.tol, eigen::Tolerance::rounding * norm_bound};
  // A residual on the symmetric operator grows by at most this ratio on the random-walk one.
  if (request.laplacian == Laplacian::random_walk)
    tolerance.relative *= comm.min(least_scale) / comm.max(most_scale);
  if (request.regularization > 0)
    return {level, std::move(scales), {}, 0, request.count, tolerance};
  return {level, std::move(scales), pieces, n_pieces, request.count, tolerance};
}

void check_residuals(const Spectrum& spectrum, eigen::Tolerance tolerance) {
  for (std::size_t j = 0; j < spectrum.eigenvalues.size(); ++j) {
    const double value = spectrum.eigenvalues[j];
    if (spectrum.residuals[j] <= tolerance(value)) continue;
    throw ConvergenceError(fmt::format(
        "eigenvalue {} ({:.6g}) has the residual {:.3g}, above the {:.3g} that --eigen-tol allows",
        j + 1, value, spectrum.residuals[j], tolerance(value)));
  }
}

/// Checkpoints hold the vectors in the caller's order: the solver's own depends on the ranks.
eigen::WarmStart resumable_start(const eigen::Problem& problem, eigen::Multigrid& preconditioner,
                                 const EmbedRequest& request, const Order& order) {
  eigen::Iterate state;
  const Kept kept(request.journal, "block iteration", [&](Archive& archive) {
    archive.shared(state.steps, state.values, state.residuals);
    archive.spread(state.vectors, order.given_rows);
  });
  if (kept.restored()) order.to_solver(state.vectors);
  const auto after_step = [&](const std::function<eigen::Iterate()>& copy) {
    if (request.journal == nullptr || !request.journal->is_due()) return;
    state = copy();
    order.to_given(state.vectors);
    request.journal->save();
    state = {};
  };
  return eigen::warm_start(problem, preconditioner, request.spares, Random(request.seed),
                           std::exchange(state, {}), after_step);
}

/// embed(), on the rows in the order that they have.
Embedding solve(LocalGraph& graph, std::span<const Label> pieces, Label n_pieces,
                const EmbedRequest& request, const Order& order, bool coarsen, Stopwatch& watch) {
  graph.sort_rows();
  const eigen::Level level(graph, Buffer<double>(graph.rows(), request.regularization));
  const eigen::Problem problem = pose(level, pieces, n_pieces, request);
  const Random random(request.seed);
  watch.lap("laplacian");

  Embedding result;
  Spectrum& spectrum = result.spectrum;
  std::optional<eigen::WarmStart> start;
  const bool solves = request.count > problem.n_pieces;
  if (solves) graph.comm().agree(eigen::reserve_blas_workspace);
  if (solves && !request.eigen.plain &&
      graph.total_rows() > 32 + 5 * (request.count + request.spares)) {
    graph.comm().report({"coarsening"});
    eigen::Multigrid preconditioner(level, coarsen);
    watch.lap("coarsen");
    start = resumable_start(problem, preconditioner, request, order);
    spectrum.next_eigenvalues = start->guards.values;
    spectrum.levels = preconditioner.depth();
    spectrum.start_applications = start->applications;
    watch.lap("warm_start");
  }
  eigen::Eigenpairs pairs;
  if (solves) {
    graph.comm().report({"Krylov-Schur"});
    eigen::Solution solution = eigen::krylov_schur(problem, start ? &*start : nullptr, random,
                                                   request.eigen.petsc_arguments);
    pairs = std::move(solution.pairs);
    std::fill_n(pairs.values.begin(), problem.n_pieces, 0.0);
    spectrum.eigensolver = solution.solver;
    spectrum.solver_applications = solution.applications;
    watch.lap("krylov_schur");
  } else {
    pairs = problem.null_space();
  }
  spectrum.regularization = request.regularization;
  spectrum.eigenvalues = pairs.values;
  spectrum.residuals = problem.residuals(pairs);
  check_residuals(spectrum, problem.tolerance);

  result.vectors = Matrix<double>(graph.rows(), request.count + (start ? request.spares : 0));
  for (Index v = 0; v < graph.rows(); ++v) {
    const double scale = request.laplacian == Laplacian::random_walk ? problem.scales[v] : 1;
    for (Index j = 0; j < result.vectors.cols; ++j) {
      result.vectors(v, j) =
          scale *
          (j < request.count ? pairs.vectors(v, j) : start->guards.vectors(v, j - request.count));
    }
  }
  watch.lap("verify");
  order.to_given(result.vectors);
  standardize_columns(graph.comm(), result.vectors);
  watch.lap("reorder");
  return result;
}

Embedding reorder_and_solve(LocalGraph& graph, const Buffer<Label>& pieces, Label n_pieces,
                            const EmbedRequest& request, Stopwatch& watch) {
  graph.comm().report({"reordering"});
  Locality locality =
      request.eigen.plain || request.count <= n_pieces ? Locality{} : find_locality(graph);
  if (!locality.numbers) {
    watch.lap("reorder");
    return solve(graph, pieces, n_pieces, request, {graph.rows(), nullptr}, locality.exists, watch);
  }
  const Renumbering renumbering(graph.comm(), std::move(*locality.numbers));
  LocalGraph reordered = renumbering.apply(graph);
  watch.lap("reorder");
  return solve(reordered, renumbering.forward(pieces), n_pieces, request,
               {graph.rows(), &renumbering}, true, watch);
}

Embedding cap_and_solve(LocalGraph& graph, const Buffer<Label>& pieces, Label n_pieces,
                        const EmbedRequest& request, Stopwatch& watch) {
  // The normalized Laplacians have a norm of at most 2, whatever the weights.
  if (request.laplacian != Laplacian::unnormalized || request.count <= n_pieces)
    return reorder_and_solve(graph, pieces, n_pieces, request, watch);
  WeightCap cap(graph, request.eigen.tol);
  const Kept kept(request.journal, "weight cap",
                  [&](Archive& archive) { archive.shared(cap.value, cap.least); });
  for (Spectrum earlier;;) {
    std::optional<LocalGraph> capped = cap.capped();
    Embedding found = reorder_and_solve(capped ? *capped : graph, pieces, n_pieces, request, watch);
    found.spectrum.add_work_of(earlier);
    if (!cap.revise(take_columns(found.vectors, {n_pieces, n_pieces + 1}).values,
                    found.spectrum.eigenvalues[n_pieces])) {
      cap.level_out(found.vectors);
      return found;
    }
    earlier = std::move(found.spectrum);
  }
}

}  // namespace

Embedding embed(LocalGraph& graph, const Buffer<Label>& pieces, Label n_pieces,
                const EmbedRequest& request, Stopwatch& watch) {
  if (!(request.eigen.tol > 0 && request.eigen.tol < 1)) {
    refuse("--eigen-tol must lie between 0 and 1, not {}", request.eigen.tol);
  }
  Milestone<Embedding> found(
      request.count > n_pieces ? request.journal : nullptr, "eigenvectors",
      [&] { return cap_and_solve(graph, pieces, n_pieces, request, watch); },
      [&](Archive& archive, Embedding& kept) {
        Spectrum& s = kept.spectrum;
        archive.shared(s.eigenvalues, s.residuals, s.eigensolver, s.regularization,
                       s.start_applications, s.solver_applications, s.levels, s.next_eigenvalues);
        archive.spread(kept.vectors, graph.rows());
      });
  return std::move(found.value);
}

std::string eigen_facts(const Comm& comm, const Graph& graph, Laplacian laplacian,
                        const EigenOptions& eigen, std::uint64_t seed) {
  return fmt::format(
      "--laplacian {}\n--eigen-tol {}\n{}\n--seed {}\ndata of {}",
      std::array{"unnormalized", "symmetric", "random-walk"}[static_cast<int>(laplacian)],
      eigen.tol, eigen.plain ? "--plain" : "a warm start", seed, fingerprint(comm, graph));
}

void standardize_columns(const Comm& comm, Matrix<double>& vectors) {
  std::vector<double> squares(vectors.cols, 0.0);
  for (Index v = 0; v < vectors.rows; ++v) {
    for (Index j = 0; j < vectors.cols; ++j) squares[j] += vectors(v, j) * vectors(v, j);
  }
  comm.allreduce(squares);
  const Partition layout = comm.partition(vectors.rows);

  // Twice the row of the first clear entry, plus one if it is negative.
  std::vector<Index> leads(vectors.cols, std::numeric_limits<Index>::max());
  for (Index j = 0; j < vectors.cols; ++j) {
    const double clear = 1e-3 * std::sqrt(squares[j] / static_cast<double>(layout.total()));
    for (Index v = 0; v < vectors.rows; ++v) {
      if (std::abs(vectors(v, j)) <= clear) continue;
      leads[j] = 2 * (layout.of(comm.rank()).begin + v) + (vectors(v, j) < 0 ? 1 : 0);
      break;
    }
  }
  comm.allreduce(leads, MPI_MIN);

  std::vector<double> factors(vectors.cols);
  for (Index j = 0; j < vectors.cols; ++j) {
    factors[j] = (leads[j] % 2 == 0 ? 1 : -1) / std::sqrt(squares[j]);
  }
  for (Index v = 0; v < vectors.rows; ++v) {
    for (Index j = 0; j < vectors.cols; ++j) vectors(v, j) *= factors[j];
  }
}

GraphFacts facts_of(const LocalGraph& graph, const Components& components) {
  constexpr std::size_t listed = 100;
  GraphFacts facts{
      graph.total_rows(), graph.comm().sum(std::ssize(graph.targets)) / 2, components.count, {}};
  for (const auto& entry : components.largest) {
    if (facts.component_sizes.size() < listed) facts.component_sizes.push_back(entry.size);
  }
  return facts;
}

}  // namespace rowflock
