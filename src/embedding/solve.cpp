#include "embedding/solve.hpp"

#include <cmath>
#include <limits>

#include "comm/repartition.hpp"
#include "eigen/dense.hpp"
#include "eigen/fiedler.hpp"
#include "eigen/krylov_schur.hpp"
#include "eigen/lobpcg.hpp"
#include "embedding/results.hpp"

namespace rowflock::embedding {
namespace {

/// Squared residuals of a smaller operator would underflow.
constexpr double least_norm = 1e-100;
/// LOBPCG's basis has three blocks, and needs a graph with room to spare beyond them.
constexpr Index vertices_per_vector = 5;
constexpr Index spare_vertices = 32;

eigen::Problem make_problem(const eigen::LaplacianRows& matrix, std::span<const Label> pieces,
                            const Request& request, Index& products) {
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
    return {matrix, std::move(scales), {}, 0, request.count, tolerance, norm_bound, products};
  return {matrix,        std::move(scales), pieces,     request.n_pieces,
          request.count, tolerance,         norm_bound, products};
}

/// The known pairs are exact, and their residuals only show the rounding of long rows.
void check_residuals(const Spectrum& spectrum, const eigen::Problem& problem) {
  const eigen::Tolerance tolerance = problem.tolerance;
  for (Index j = problem.n_pieces; j < problem.count; ++j) {
    const double value = spectrum.eigenvalues[j];
    if (spectrum.residuals[j] <= tolerance(value)) continue;
    throw ConvergenceError(fmt::format(
        "eigenvalue {} ({:.6g}) has the residual {:.3g}, above the {:.3g} that `eigen.tol` allows",
        j + 1, value, spectrum.residuals[j], tolerance(value)));
  }
}

/// Whether these options for SLEPc only ask how it works, and neither for another method nor for
/// results, which would be those of the shell operator.
bool only_report(const std::vector<std::string>& arguments) {
  constexpr std::array reports{"-eps_monitor", "-eps_converged_reason", "-log_", "-options_left",
                               "-info"};
  return std::ranges::all_of(arguments, [&](const std::string& word) {
    return !word.starts_with('-') || word == "-eps_view" ||
           std::ranges::any_of(reports, [&](const char* lead) { return word.starts_with(lead); });
  });
}

class Solve final : public Job<Embedding> {
 public:
  Solve(Hierarchy& hierarchy, const Request& request, State& state)
      : hierarchy_(hierarchy),
        comm_(hierarchy.graph().comm()),
        request_(request),
        state_(state),
        spectrum_(state.partial.spectrum),
        is_single_(request.count == (request.regularization > 0 ? 0 : request.n_pieces) + 1),
        needs_matrix_(!request.eigen.petsc_arguments.empty() &&
                      !(is_single_ && only_report(request.eigen.petsc_arguments))) {}

  std::optional<Embedding> step() override {
    const Task task = status().task;
    std::optional<eigen::Eigenpairs> pairs;
    if (task == Task::ordering) {
      set_up_problem();
      if (problem_->unknown() == 0) return verified(problem_->with_null_space());
      prepare_start();
    } else if (task == Task::coarsening) {
      multigrid_->build();
    } else {
      pairs = state_.stage == Stage::preconditioned ? step_preconditioned() : step_assembled();
    }
    Index& counted = task == Task::warm_start ? spectrum_.start_applications
                     : task == Task::lobpcg   ? spectrum_.lobpcg_applications
                                              : spectrum_.solver_applications;
    counted += std::exchange(products_, 0);
    if (!pairs) return {};
    return verified(*std::move(pairs));
  }

  Status status() const override {
    if (!problem_) return {Task::ordering};
    if (state_.stage == Stage::assembled) return {Task::krylov_schur};
    // LOBPCG may do without coarse levels.
    if (is_single_ && !multigrid_->is_built()) return {Task::coarsening};
    Status status = preconditioned_ ? preconditioned_->status() : Status{};
    status.task = iterate_.steps == 0 ? Task::warm_start
                  : is_single_        ? Task::krylov_schur
                                      : Task::lobpcg;
    return status;
  }

  void update_state() override {
    if (!problem_) return;
    if (preconditioned_) preconditioned_->update_state();
    if (assembled_) assembled_->update_state();
    state_.iterate = iterate_;
    state_.iterate.vectors = hierarchy_.to_given(std::move(state_.iterate.vectors));
    if (preconditioned_ || assembled_) iterate_.vectors = {};
  }

 private:
  void set_up_problem() {
    LocalGraph& graph = hierarchy_.graph();
    const bool may_solve = request_.count > request_.n_pieces;
    const bool has_locality = may_solve && !request_.eigen.plain && hierarchy_.reorder();
    graph.sort_rows();
    matrix_.emplace(graph, Buffer<double>(graph.rows(), request_.regularization));
    if (is_single_ && may_solve && !has_locality && !request_.eigen.plain)
      comm_.agree([&] { matrix_->use_tiles(); });
    multigrid_.emplace(*matrix_, request_.regularization, hierarchy_, has_locality);
    pieces_ = hierarchy_.to_ordered(request_.pieces);
    problem_.emplace(make_problem(*matrix_, pieces_, request_, products_));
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
    if (state_.stage == Stage::preconditioned &&
        (is_small || (request_.eigen.plain && iterate_.vectors.cols == 0))) {
      state_.stage = Stage::assembled;
      iterate_ = {};
    }
  }

  std::optional<eigen::Eigenpairs> step_preconditioned() {
    const std::optional<eigen::Eigenpairs> block = step_part(preconditioned_, [&] {
      const Random random(request_.seed);
      if (!is_single_)
        return eigen::lobpcg(*problem_, *multigrid_, iterate_, request_.spares, random);
      return eigen::fiedler(
          *problem_, *multigrid_, iterate_, request_.spares, random,
          needs_matrix_ ? std::vector<std::string>() : request_.eigen.petsc_arguments);
    });
    if (!block) return {};
    const Index wanted = problem_->unknown();
    spectrum_.eigensolver = is_single_ ? "krylovschur" : "lobpcg";
    spectrum_.next_eigenvalues.assign(block->values.begin() + wanted, block->values.end());
    spectrum_.levels = multigrid_->depth();
    multigrid_.reset();
    state_.partial.vectors =
        hierarchy_.to_given(take_columns(block->vectors, {wanted, wanted + request_.spares}));
    if (iterate_.converged && !needs_matrix_) return problem_->with_null_space(*block);
    iterate_ = {.vectors = take_columns(block->vectors, {0, wanted}),
                .converged = iterate_.converged};
    state_.stage = Stage::assembled;
    return {};
  }

  std::optional<eigen::Eigenpairs> step_assembled() {
    auto solution = step_part(assembled_, [&] {
      return eigen::krylov_schur(*problem_, iterate_, Random(request_.seed),
                                 request_.eigen.petsc_arguments);
    });
    if (!solution) return {};
    spectrum_.eigensolver = solution->solver;
    return std::move(solution->pairs);
  }

  Embedding verified(eigen::Eigenpairs pairs) {
    spectrum_.regularization = request_.regularization;
    spectrum_.eigenvalues = pairs.values;
    spectrum_.residuals = problem_->residuals(pairs);
    check_residuals(spectrum_, *problem_);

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
  /// Whether just one pair is unknown, and whether an option calls for the assembled matrix.
  bool is_single_;
  bool needs_matrix_;
  /// Those of the present step.
  Index products_ = 0;
  /// These are in the hierarchy's order.
  Buffer<Label> pieces_;
  eigen::Iterate iterate_;
  std::optional<eigen::LaplacianRows> matrix_;
  std::optional<eigen::Problem> problem_;
  std::optional<eigen::Multigrid> multigrid_;
  JobPointer<eigen::Eigenpairs> preconditioned_;
  JobPointer<eigen::Solution> assembled_;
};

}  // namespace

JobPointer<Embedding> solve(Hierarchy& hierarchy, const Request& request, State& state) {
  return std::make_unique<Solve>(hierarchy, request, state);
}

}  // namespace rowflock::embedding
