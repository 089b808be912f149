#include "eigen/fiedler.hpp"

#include <cmath>

#include "core/heap.hpp"
#include "eigen/shifted_operator.hpp"

namespace rowflock::eigen {
namespace {

constexpr Index most_runs = 200;
/// SLEPc tests convergence only when its basis is full. With coarse levels, good runs are short.
constexpr PetscInt short_basis = 6;
constexpr PetscInt long_basis = 10;
constexpr PetscInt few_restarts = 6;
/// If so many runs, of all vectors together, are not enough, the lowest eigenvalues crowd, and
/// short runs would stagnate. Each further one then gets a larger basis and more restarts, up to
/// these.
constexpr Index usual_runs = 10;
constexpr Index largest_basis = 32;
constexpr Index most_restarts_of_a_run = 100;
/// A vector is orthogonalized twice if the first time leaves less than this part of it.
constexpr double cancellation = 0.05;
/// The wanted vector and its guard. Further spares get one run each.
constexpr Index deciding = 2;
/// The start takes as many LOBPCG steps for those as fit in this many products. It ends sooner once
/// the residual is within this factor of its tolerance, which one run can gain.
constexpr Index start_products = 8;
constexpr double one_run = 1000;
/// A run ends once its residual is this part of its eigenvalue, since a new shift then gains more.
constexpr double worth_a_shift = 0.3;
/// It also ends once it has left this part of the tolerance, or of a spare's residual.
constexpr double aim = 0.5;
constexpr double spare_reduction = 0.1;
/// A spare is good enough once its value falls by less than this part of itself, and by less than
/// its height above the wanted one.
constexpr double rough = 0.2;

class Fiedler final : public Job<Eigenpairs> {
 public:
  Fiedler(const Problem& problem, Multigrid& multigrid, Iterate& state, Index spares, Random random,
          const std::vector<std::string>& reports)
      : problem_(problem),
        multigrid_(multigrid),
        state_(state),
        random_(random),
        block_(problem, 1 + std::max<Index>(spares, 1), deciding, state),
        session_(problem.graph().comm(), reports),
        operator_(problem, multigrid, block_) {
    check(EPSCreate(problem.graph().comm().raw(), eps_.out()));
    check(EPSSetOperators(eps_, operator_.get(), nullptr));
    check(EPSSetProblemType(eps_, EPS_NHEP));
    check(EPSSetType(eps_, EPSKRYLOVSCHUR));
    check(EPSSetWhichEigenpairs(eps_, EPS_SMALLEST_REAL));
    check(EPSSetConvergenceTestFunction(eps_, measure_error, this, nullptr));
    check(EPSSetFromOptions(eps_));
    BV basis = nullptr;
    check(EPSGetBV(eps_, &basis));
    check(BVSetOrthogonalization(basis, BV_ORTHOG_CGS, BV_ORTHOG_REFINE_IFNEEDED, cancellation,
                                 BV_ORTHOG_BLOCK_GS));
  }

  std::optional<Eigenpairs> step() override {
    if (state_.steps++ == 0) {
      start();
      block_.shrink();
      return {};
    }
    const Index column = next_column().value_or(0);
    multigrid_.build(multigrid_.may_deepen() && block_.is_smooth(column));
    run(column);
    state_.converged = block_.excess(0) <= 1;
    if (next_column() && state_.steps < most_runs) return {};
    // The basis makes room for the result.
    check(EPSReset(eps_));
    release_free_memory();
    return Eigenpairs{state_.values, block_.vectors()};
  }

  Status status() const override {
    if (state_.steps == 0) return {};
    return {.measure = state_.residuals[0]};
  }

  void update_state() override { state_.vectors = block_.vectors(); }

 private:
  std::optional<Index> next_column() const {
    if (block_.excess(0) > 1) return 0;
    const std::vector<double>& values = state_.values;
    for (Index j = 1; j < block_.width(); ++j) {
      const double clear = std::min(rough * values[j], values[j] - values[0]);
      if (block_.excess(j) > 1 && state_.falls[j] > std::max(clear, problem_.tolerance(values[j])))
        return j;
    }
    return {};
  }

  void start() {
    multigrid_.build();
    const auto cycle = [&](std::span<const Local> /*columns*/, const Strip& residuals,
                           Strip& directions) { multigrid_.apply(residuals, directions); };
    block_.start(random_, cycle);
    state_.falls = state_.values;
    // Without coarse levels, such steps are slow, and say little of how far a value has to fall.
    if (multigrid_.depth() == 1) return;
    const Buffer<Local> columns = iota(deciding);
    for (Index used = block_.width() + deciding; used <= start_products; used += deciding) {
      if (block_.excess(0) < one_run) return;
      const std::vector<double> before = state_.values;
      // With more spares, the last changes would raise the peak of memory.
      block_.descend(columns, cycle, block_.width() == deciding && used < start_products);
      for (const Local j : columns) state_.falls[j] = before[j] - state_.values[j];
    }
  }

  /// A residual in units of what would end the run.
  static PetscErrorCode measure_error(EPS eps, PetscScalar value, PetscScalar /*imaginary*/,
                                      PetscReal residual, PetscReal* error, void* context) {
    const auto& self = *static_cast<const Fiedler*>(context);
    const double enough =
        std::max(-worth_a_shift * value, self.reduction_ * self.operator_.first_length());
    // SLEPc forms only vectors that have converged, so the last restart's count as such.
    PetscInt restarts = 0;
    const PetscErrorCode code = EPSGetIterationNumber(eps, &restarts);
    *error = residual > 0 && restarts < self.restarts_ ? residual / enough : 0;
    return code;
  }

  void set_length() {
    const Index more = std::max<Index>(0, state_.steps - usual_runs);
    const auto size = static_cast<PetscInt>(
        std::min((multigrid_.depth() > 1 ? short_basis : long_basis) + 2 * more, largest_basis));
    if (std::exchange(size_, size) != size) check(EPSSetDimensions(eps_, 1, size, size));
    restarts_ = static_cast<PetscInt>(std::min(few_restarts + 6 * more, most_restarts_of_a_run));
    check(EPSSetTolerances(eps_, 1, restarts_));
  }

  void run(Index column) {
    const double before = state_.values[column];
    reduction_ = column == 0 ? aim / std::max(block_.excess(0), 1.0) : spare_reduction;
    set_length();
    Vec start = operator_.aim_at(column, before);
    check(EPSSetInitialSpace(eps_, 1, &start));
    check(EPSSolve(eps_));
    // The first Schur vector is real, even if the Ritz value is not.
    BV basis = nullptr;
    check(EPSGetBV(eps_, &basis));
    check(BVCopyVec(basis, 0, start));
    block_.include(operator_.direction_of(start));
    state_.falls[column] = column < deciding ? before - state_.values[column] : 0;
  }

  const Problem& problem_;
  Multigrid& multigrid_;
  Iterate& state_;
  Random random_;
  Subspace block_;
  Session session_;
  ShiftedOperator operator_;
  OwnedEps eps_;
  /// The present run's basis, its most restarts, and the part of its first residual that it may
  /// leave.
  PetscInt size_ = 0;
  PetscInt restarts_ = 0;
  double reduction_ = 0;
};

}  // namespace

JobPointer<Eigenpairs> fiedler(const Problem& problem, Multigrid& multigrid, Iterate& state,
                               Index spares, Random random,
                               const std::vector<std::string>& reports) {
  return std::make_unique<Fiedler>(problem, multigrid, state, spares, random, reports);
}

}  // namespace rowflock::eigen
