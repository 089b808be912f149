#include "embedding/job.hpp"

#include <cmath>
#include <limits>

#include "eigen/dense.hpp"
#include "eigen/krylov_schur.hpp"
#include "eigen/lobpcg.hpp"
#include "embedding/heavy_edges.hpp"

namespace rowflock::embedding {
namespace {

/// Squared residuals of a smaller operator would underflow.
constexpr double least_norm = 1e-100;
/// LOBPCG's basis has three blocks, and needs a graph with room to spare beyond them.
constexpr Index vertices_per_vector = 5;
constexpr Index spare_vertices = 32;
/// An entry of this part of the usual size is far beyond the eigensolver's error.
constexpr double clear_entry = 1e-3;
/// Component sizes that a result lists.
constexpr std::size_t listed = 100;

eigen::Problem make_problem(const eigen::LaplacianRows& matrix, std::span<const Label> pieces,
                            const Request& request) {
  const LocalGraph& graph = matrix.graph();
  const Comm& comm = graph.comm();
  Buffer<double> scales(graph.halo.n_local(), 1.0);
  double norm_bound = 0;
  double least_scale = std::numeric_limits<double>::infinity();
  double most_scale = 0;
  for (Index v = 0; v < graph.rows(); ++v) {
    const double diagonal = matrix.diagonal()[v];
    // An isolated vertex keeps a zero row, and so counts as a component under every Laplacian.
    if (request.laplacian != Laplacian::unnormalized && diagonal > 0)
      scales[v] = 1 / std::sqrt(diagonal);
    norm_bound = std::max(norm_bound, 2 * diagonal * scales[v] * scales[v]);
    least_scale = std::min(least_scale, scales[v]);
    most_scale = std::max(most_scale, scales[v]);
  }
  graph.halo.update(scales.data());
  norm_bound = comm.max(norm_bound);
  if (norm_bound > 0 && norm_bound < least_norm)
    refuse("the weights are all below 1e-100; scale them up");
  eigen::Tolerance tolerance{request.eigen.tol, eigen::Tolerance::rounding * norm_bound};
  // A residual on the symmetric operator grows by at most this ratio on the random-walk one.
  if (request.laplacian == Laplacian::random_walk)
    tolerance.relative *= comm.min(least_scale) / comm.max(most_scale);
  if (request.regularization > 0)
    return {matrix, std::move(scales), {}, 0, request.count, tolerance};
  return {matrix, std::move(scales), pieces, request.n_pieces, request.count, tolerance};
}

void check_residuals(const Spectrum& spectrum, eigen::Tolerance tolerance) {
  for (std::size_t j = 0; j < spectrum.eigenvalues.size(); ++j) {
    const double value = spectrum.eigenvalues[j];
    if (spectrum.residuals[j] <= tolerance(value)) continue;
    throw ConvergenceError(fmt::format(
        "eigenvalue {} ({:.6g}) has the residual {:.3g}, above the {:.3g} that `eigen.tol` allows",
        j + 1, value, spectrum.residuals[j], tolerance(value)));
  }
}

/// Solves for one graph, whose weights are taken as they are.
class Solve final : public Job<Embedding> {
 public:
  Solve(Hierarchy& hierarchy, const Request& request, State& state)
      : hierarchy_(hierarchy),
        comm_(hierarchy.graph().comm()),
        request_(request),
        state_(state),
        spectrum_(state.partial.spectrum) {}

  std::optional<Embedding> step() override {
    switch (status().task) {
      case Task::ordering:
        set_up_problem();
        if (request_.count <= problem_->n_pieces) return verified(problem_->null_space());
        prepare_start();
        return {};
      case Task::coarsening:
        preconditioner_.emplace(*matrix_, hierarchy_, has_locality_);
        return {};
      case Task::lobpcg:
        if (auto block = step_part(lobpcg_, [&] {
              return eigen::lobpcg(*problem_, *preconditioner_, iterate_, request_.spares,
                                   Random(request_.seed));
            }))
          hand_over(*std::move(block));
        return {};
      default:
        auto solution = step_part(krylov_schur_, [&] {
          return eigen::krylov_schur(*problem_, iterate_, Random(request_.seed),
                                     request_.eigen.petsc_arguments);
        });
        if (!solution) return {};
        spectrum_.eigensolver = solution->solver;
        return verified(std::move(solution->pairs));
    }
  }

  Status status() const override {
    if (!problem_) return {Task::ordering};
    if (state_.stage == Stage::krylov_schur) return {Task::krylov_schur};
    if (!preconditioner_) return {Task::coarsening};
    Status status = lobpcg_ ? lobpcg_->status() : Status{};
    status.task = Task::lobpcg;
    return status;
  }

  void update_state() override {
    if (!problem_) return;
    if (lobpcg_) lobpcg_->update_state();
    if (krylov_schur_) krylov_schur_->update_state();
    state_.iterate = iterate_;
    state_.iterate.vectors = hierarchy_.to_given(std::move(state_.iterate.vectors));
    if (lobpcg_ || krylov_schur_) iterate_.vectors = {};
  }

 private:
  void set_up_problem() {
    LocalGraph& graph = hierarchy_.graph();
    const bool may_solve = request_.count > request_.n_pieces;
    has_locality_ = may_solve && !request_.eigen.plain && hierarchy_.reorder();
    graph.sort_rows();
    matrix_.emplace(graph, Buffer<double>(graph.rows(), request_.regularization));
    pieces_ = hierarchy_.to_ordered(request_.pieces);
    problem_.emplace(make_problem(*matrix_, pieces_, request_));
  }

  void prepare_start() {
    const LocalGraph& graph = hierarchy_.graph();
    comm_.agree(eigen::reserve_blas_workspace);
    iterate_ = std::exchange(state_.iterate, {});
    // Vectors of another graph are no start.
    if (comm_.sum(iterate_.vectors.rows) != graph.total_rows()) iterate_.vectors = {};
    iterate_.vectors = hierarchy_.to_ordered(std::move(iterate_.vectors));
    const bool is_small = graph.total_rows() <=
                          spare_vertices + vertices_per_vector * (request_.count + request_.spares);
    if (state_.stage == Stage::lobpcg &&
        (is_small || (request_.eigen.plain && iterate_.vectors.cols == 0))) {
      state_.stage = Stage::krylov_schur;
      iterate_ = {};
    }
  }

  /// Gives the wanted vectors of LOBPCG's block to Krylov-Schur, and keeps the spare ones.
  void hand_over(eigen::Eigenpairs block) {
    const Index wanted = request_.count - problem_->n_pieces;
    spectrum_.next_eigenvalues.assign(block.values.begin() + wanted, block.values.end());
    spectrum_.levels = preconditioner_->depth();
    spectrum_.start_applications += iterate_.products;
    state_.partial.vectors =
        hierarchy_.to_given(take_columns(block.vectors, {wanted, wanted + request_.spares}));
    iterate_ = {.vectors = take_columns(block.vectors, {0, wanted}),
                .converged = iterate_.converged};
    preconditioner_.reset();
    state_.stage = Stage::krylov_schur;
  }

  Embedding verified(eigen::Eigenpairs pairs) {
    spectrum_.solver_applications += iterate_.products;
    spectrum_.regularization = request_.regularization;
    spectrum_.eigenvalues = pairs.values;
    spectrum_.residuals = problem_->residuals(pairs);
    check_residuals(spectrum_, problem_->tolerance);

    const Matrix<double> wanted = hierarchy_.to_given(std::move(pairs.vectors));
    Matrix<double> spares = std::exchange(state_.partial.vectors, {});
    move_rows(comm_, spares, hierarchy_.given_layout());
    Matrix<double> vectors(wanted.rows, wanted.cols + spares.cols);
    for (Index v = 0; v < vectors.rows; ++v)
      std::ranges::copy(spares.row(v),
                        std::ranges::copy(wanted.row(v), vectors.row(v).begin()).out);
    if (request_.laplacian == Laplacian::random_walk) {
      const Buffer<double> scales = hierarchy_.to_given(problem_->scales);
      for (Index e = 0; e < std::ssize(vectors.values); ++e)
        vectors.values[e] *= scales[e / vectors.cols];
    }
    standardize_columns(comm_, vectors);
    return {std::move(vectors), spectrum_};
  }

  Hierarchy& hierarchy_;
  const Comm& comm_;
  const Request& request_;
  State& state_;
  Spectrum& spectrum_;
  bool has_locality_ = false;
  /// These are in the hierarchy's order.
  Buffer<Label> pieces_;
  eigen::Iterate iterate_;
  std::optional<eigen::LaplacianRows> matrix_;
  std::optional<eigen::Problem> problem_;
  std::optional<eigen::Multigrid> preconditioner_;
  JobPointer<eigen::Eigenpairs> lobpcg_;
  JobPointer<eigen::Solution> krylov_schur_;
};

/// Solves again for as long as the cap on the weights must change.
class Embed final : public Job<Embedding> {
 public:
  Embed(Hierarchy& hierarchy, Request request, State& state)
      : hierarchy_(hierarchy), request_(std::move(request)), state_(state) {
    if (!(request_.eigen.tol > 0 && request_.eigen.tol < 1))
      refuse("`eigen.tol` must lie between 0 and 1, not {}", request_.eigen.tol);
  }

  std::optional<Embedding> step() override {
    // A copy that was made for a checkpoint has served its turn.
    if (solve_) state_.iterate = {};
    std::optional<Embedding> found = step_part(solve_, [&] { return begin_solve(); });
    if (!found) return {};
    capped_.reset();
    if (!needs_cap()) return found;
    WeightCap cap = weight_cap();
    const Index first = request_.n_pieces;
    if (cap.revise(hierarchy_.to_ordered(take_columns(found->vectors, {first, first + 1}).values),
                   found->spectrum.eigenvalues[first])) {
      state_.stage = Stage::lobpcg;
      return {};
    }
    if (cap.applies())
      found->vectors =
          hierarchy_.to_given(cap.equalized(hierarchy_.to_ordered(std::move(found->vectors))));
    return found;
  }

  Status status() const override { return solve_ ? solve_->status() : Status{Task::ordering}; }

  void update_state() override {
    if (solve_) solve_->update_state();
  }

 private:
  /// The normalized Laplacians have a norm of at most 2, whatever the weights.
  bool needs_cap() const {
    return request_.laplacian == Laplacian::unnormalized && request_.count > request_.n_pieces;
  }

  WeightCap weight_cap() {
    return {hierarchy_.graph(), request_.eigen.tol, state_.weight_cap, state_.least_weight_cap};
  }

  JobPointer<Embedding> begin_solve() {
    if (needs_cap()) {
      if (const WeightCap cap = weight_cap(); cap.applies())
        capped_.emplace(cap.capped(hierarchy_.given_graph()));
    }
    return std::make_unique<Solve>(capped_ ? *capped_ : hierarchy_, request_, state_);
  }

  Hierarchy& hierarchy_;
  Request request_;
  State& state_;
  std::optional<Hierarchy> capped_;
  JobPointer<Embedding> solve_;
};

}  // namespace

JobPointer<Embedding> embed(Hierarchy& hierarchy, Request request, State& state) {
  return std::make_unique<Embed>(hierarchy, std::move(request), state);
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
    const double clear = clear_entry * std::sqrt(squares[j] / static_cast<double>(layout.total()));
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

Matrix<double> without_degrees(Matrix<double> vectors, std::span<const double> degrees,
                               Laplacian laplacian) {
  for (Index v = 0; laplacian == Laplacian::symmetric && v < vectors.rows; ++v) {
    for (double& entry : vectors.row(v)) entry /= degrees[v] > 0 ? std::sqrt(degrees[v]) : 1;
  }
  return vectors;
}

GraphFacts facts_of(const LocalGraph& graph, const Components& components) {
  GraphFacts facts{graph.total_rows(), graph.total_entries() / 2, components.count, {}};
  for (const auto& entry : components.largest) {
    if (facts.component_sizes.size() < listed) facts.component_sizes.push_back(entry.size);
  }
  return facts;
}

}  // namespace rowflock::embedding
