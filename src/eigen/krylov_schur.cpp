#include "eigen/krylov_schur.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "eigen/petsc_matrix.hpp"

namespace rowflock::eigen {
namespace {

constexpr PetscInt most_restarts = 10'000;
/// The margin is for the gap between SLEPc's estimate and the true residual.
constexpr double tolerance_margin = 0.8;
/// Vectors in the basis beyond those sought. A start that is already within the tolerance needs
/// only the shortest of Krylov spaces.
constexpr Index usual_room = 24;
constexpr Index least_room = 2;
/// SLEPc cannot pause, so a step that ends a run early loses all of its basis but the best vector.
/// Steps are therefore long: some seconds of multiplications on each rank, and many restarts.
constexpr double step_multiplications = 2e10;
constexpr Index fewest_step_restarts = 40;

/// Measures a residual in units of what the tolerance allows.
PetscErrorCode relative_to_tolerance(EPS /*eps*/, PetscScalar value, PetscScalar /*imaginary*/,
                                     PetscReal residual, PetscReal* error, void* tolerance) {
  *error = residual / (*static_cast<const Tolerance*>(tolerance))(value);
  return PetscErrorCode{};
}

PetscErrorCode stop_after(EPS eps, PetscInt restarts, PetscInt most, PetscInt converged,
                          PetscInt wanted, EPSConvergedReason* reason, void* step_restarts) {
  const PetscErrorCode code =
      EPSStoppingBasic(eps, restarts, most, converged, wanted, reason, nullptr);
  if (*reason == EPS_CONVERGED_ITERATING && restarts >= *static_cast<const Index*>(step_restarts))
    *reason = EPS_CONVERGED_USER;
  return code;
}

/// From PETSc's event log, which this starts.
Index count_products() {
  PetscLogEvent event = 0;
  PetscEventPerfInfo info{};
  check(PetscLogDefaultBegin());
  check(PetscLogEventGetId("MatMult", &event));
  check(PetscLogEventGetPerfInfo(0, event, &info));
  return info.count;
}

struct Pair {
  double value;
  OwnedVec vector;
};

/// One SLEPc solver, run as often as it takes, each time with all pairs found so far deflated.
class Runs final : public Job<Solution> {
 public:
  Runs(const Problem& problem, Mat matrix, Iterate& state, Random random, bool takes_options)
      : problem_(problem),
        graph_(problem.graph()),
        matrix_(matrix),
        state_(state),
        tolerance_(problem.tolerance),
        random_(random),
        takes_options_(takes_options) {
    check(EPSCreate(graph_.comm().raw(), eps_.out()));
    check(EPSSetProblemType(eps_, EPS_HEP));
    check(EPSSetType(eps_, EPSKRYLOVSCHUR));
    check(EPSSetWhichEigenpairs(eps_, EPS_SMALLEST_REAL));
    check(EPSSetConvergenceTestFunction(eps_, relative_to_tolerance, &tolerance_, nullptr));
    check(EPSSetTolerances(eps_, tolerance_margin, most_restarts));
    if (takes_whole_spectrum()) return;
    const Eigenpairs known = problem.with_null_space();
    for (Index j = 0; j < problem.n_pieces; ++j) found_.push_back({0, column_of(known.vectors, j)});
    const Matrix<double> vectors = std::exchange(state.vectors, {});
    for (Index j = 0; j < vectors.cols; ++j) {
      if (j < std::ssize(state.values)) {
        found_.push_back({state.values[j], column_of(vectors, j)});
      } else {
        starts_.push_back(column_of(vectors, j));
      }
    }
  }

  std::optional<Solution> step() override {
    const Index n = graph_.total_rows();
    const Index count = problem_.count;
    const bool is_cold = state_.random_starts > 0 || starts_.empty();
    if (starts_.empty()) {
      const Random draws = random_.stream(state_.random_starts++);
      starts_.push_back(
          vector_of([&](Index v) { return draws.uniform(graph_.halo.global(v)) - 0.5; }));
    }
    const Index missing = (takes_whole_spectrum() ? n : count) - std::ssize(found_);
    const double largest = missing > 0 ? 0 : found_[count - 1].value;
    if (!run(is_cold ? std::max<Index>(missing, 1) : 1)) return {};
    // A Krylov space holds one vector of each eigenspace, so from random starts, repeated
    // eigenvalues show only in another run. The search ends when such a run has displaced nothing.
    const bool may_miss_repeats = is_cold && count - problem_.n_pieces > 1 &&
                                  std::ssize(found_) + 2 <= n &&
                                  (missing > 0 || least_new_ < largest - tolerance_(largest));
    if (!starts_.empty() || may_miss_repeats) return {};
    EPSType type = nullptr;
    check(EPSGetType(eps_, &type));
    Solution solution{{{}, Matrix<double>(graph_.rows(), count)}, type};
    for (Index j = 0; j < count; ++j) {
      copy_column(found_[j].vector, solution.pairs.vectors, j);
      solution.pairs.values.push_back(j < problem_.n_pieces ? 0 : std::max(found_[j].value, 0.0));
    }
    return solution;
  }

  void update_state() override {
    state_.values.clear();
    state_.vectors =
        Matrix<double>(graph_.rows(), std::max<Index>(0, std::ssize(found_) - problem_.n_pieces) +
                                          std::ssize(starts_));
    Index column = 0;
    for (Index j = problem_.n_pieces; j < std::ssize(found_); ++j) {
      state_.values.push_back(found_[j].value);
      copy_column(found_[j].vector, state_.vectors, column++);
    }
    for (const OwnedVec& start : starts_) copy_column(start, state_.vectors, column++);
  }

  bool seeks_smallest() const {
    EPSWhich which = EPS_SMALLEST_REAL;
    check(EPSGetWhichEigenpairs(eps_, &which));
    RG region = nullptr;
    PetscBool is_everywhere = PETSC_FALSE;
    check(EPSGetRG(eps_, &region));
    check(RGIsTrivial(region, &is_everywhere));
    return which == EPS_SMALLEST_REAL && is_everywhere == PETSC_TRUE;
  }

 private:
  /// Whether the graph is too small to leave a Krylov space beside the deflated vectors.
  bool takes_whole_spectrum() const { return graph_.total_rows() <= 2 * problem_.count + 2; }

  template <class Entry>
  OwnedVec vector_of(Entry entry) const {
    OwnedVec vector;
    check(MatCreateVecs(matrix_, vector.out(), nullptr));
    const Entries entries(vector);
    for (Index v = 0; v < graph_.rows(); ++v) entries[v] = entry(v);
    return vector;
  }

  OwnedVec column_of(const Matrix<double>& vectors, Index column) const {
    return vector_of([&](Index v) { return vectors(v, column); });
  }

  static void copy_column(Vec vector, Matrix<double>& vectors, Index column) {
    const ConstEntries entries(vector);
    for (Index v = 0; v < vectors.rows; ++v) vectors(v, column) = entries[v];
  }

  void set_up(Index count) {
    const Index room = state_.converged ? least_room : std::max(count, usual_room);
    const Index basis_size = std::min(count + room, graph_.total_rows() - std::ssize(found_));
    // SLEPc sizes its basis once, and forgets both spaces after each solve.
    check(EPSReset(eps_));
    check(EPSSetOperators(eps_, matrix_, nullptr));
    check(EPSSetDimensions(eps_, static_cast<PetscInt>(count), static_cast<PetscInt>(basis_size),
                           PETSC_DEFAULT));
    std::vector<Vec> deflated;
    for (const Pair& pair : found_) deflated.push_back(pair.vector);
    check(EPSSetDeflationSpace(eps_, static_cast<PetscInt>(deflated.size()), deflated.data()));
    Vec start = starts_.front();
    check(EPSSetInitialSpace(eps_, 1, &start));
    const Index per_product =
        graph_.total_entries() + 2 * graph_.total_rows() * (basis_size + std::ssize(found_));
    step_restarts_ =
        std::max(fewest_step_restarts,
                 static_cast<Index>(step_multiplications /
                                    ratio(per_product * room / 2, graph_.comm().size())));
    try {
      if (takes_options_) check(EPSSetFromOptions(eps_));
      // Only Krylov-Schur is known to keep its best vectors at the front of the basis.
      PetscBool can_go_on = PETSC_FALSE;
      check(PetscObjectTypeCompare(reinterpret_cast<PetscObject>(static_cast<EPS>(eps_)),
                                   EPSKRYLOVSCHUR, &can_go_on));
      if (can_go_on == PETSC_TRUE && seeks_smallest())
        check(EPSSetStoppingTestFunction(eps_, stop_after, &step_restarts_, nullptr));
      check(EPSSetUp(eps_));
    } catch (const std::runtime_error& error) {
      refuse("SLEPc refused its options: {}", error.what());  // they are the same on every rank
    }
  }

  /// Seeks the `count` smallest pairs that are left, from the first start. Returns false if the
  /// step ends before it has them all; that start is then the best that is known of the rest.
  bool run(Index count) {
    set_up(count);
    const Index products_before = count_products();
    check(EPSSolve(eps_));
    problem_.products += count_products() - products_before;
    PetscInt restarts = 0;
    PetscInt converged = 0;
    PetscInt most = 0;
    EPSConvergedReason reason{};
    check(EPSGetIterationNumber(eps_, &restarts));
    check(EPSGetConverged(eps_, &converged));
    check(EPSGetTolerances(eps_, nullptr, &most));
    check(EPSGetConvergedReason(eps_, &reason));
    state_.steps += restarts;
    if (converged < count && (reason != EPS_CONVERGED_USER || state_.steps >= most)) {
      throw ConvergenceError(
          fmt::format("the eigensolver missed `eigen.tol` in {} restarts, with {} eigenvectors "
                      "found; weights that span many orders of magnitude can cause that",
                      state_.steps, std::ssize(found_) + converged));
    }
    least_new_ = std::numeric_limits<double>::infinity();
    for (PetscInt i = 0; i < std::min<Index>(converged, count); ++i) {
      Pair pair{0, vector_of([](Index) { return 0.0; })};
      check(EPSGetEigenpair(eps_, i, &pair.value, nullptr, pair.vector, nullptr));
      least_new_ = std::min(least_new_, pair.value);
      found_.push_back(std::move(pair));
    }
    std::stable_sort(found_.begin() + (takes_whole_spectrum() ? 0 : problem_.n_pieces),
                     found_.end(), [](const Pair& a, const Pair& b) { return a.value < b.value; });
    if (converged >= count) {
      starts_.pop_front();
      state_.steps = 0;
      return true;
    }
    BV basis = nullptr;
    check(EPSGetBV(eps_, &basis));
    check(BVSetActiveColumns(basis, converged, static_cast<PetscInt>(count)));
    std::vector<PetscScalar> ones(count, 1.0);
    check(BVMultVec(basis, 1, 0, starts_.front(), ones.data()));
    return false;
  }

  const Problem& problem_;
  const LocalGraph& graph_;
  Mat matrix_;
  Iterate& state_;
  Tolerance tolerance_;
  Random random_;
  bool takes_options_;
  OwnedEps eps_;
  /// The known pairs, and then the others in ascending order.
  std::vector<Pair> found_;
  std::deque<OwnedVec> starts_;
  Index step_restarts_ = 0;
  /// The least eigenvalue that the last run found.
  double least_new_ = 0;
};

/// Keeps PETSc running for the runs, and checks them if the user's options have redirected them.
class KrylovSchur final : public Job<Solution> {
 public:
  KrylovSchur(const Problem& problem, Iterate& state, Random random,
              const std::vector<std::string>& arguments)
      : problem_(problem),
        random_(random),
        starts_(arguments.empty() ? Iterate{} : state),
        session_(problem.graph().comm(), arguments),
        matrix_(problem),
        runs_(problem, matrix_.get(), state, random, true) {}

  std::optional<Solution> step() override {
    std::optional<Solution> solution = runs_.step();
    if (runs_.seeks_smallest()) return solution;
    // A small residual does not show where such a solver has ended, so the step lasts until its
    // pairs are checked.
    while (!solution) solution = runs_.step();
    const auto reference = run_to_end<Solution>(
        std::make_unique<Runs>(problem_, matrix_.get(), starts_, random_, false));
    for (Index j = 0; j < problem_.count; ++j) {
      const double found = solution->pairs.values[j];
      const double smallest = reference.pairs.values[j];
      if (found > smallest + 2 * problem_.tolerance(smallest))
        refuse(
            "with the options for SLEPc, eigenvalue {} came out as {:.6g}, and the right one is "
            "{:.6g}",
            j + 1, found, smallest);
    }
    return solution;
  }

  void update_state() override { runs_.update_state(); }

 private:
  const Problem& problem_;
  Random random_;
  /// A copy for the check.
  Iterate starts_;
  Session session_;
  PetscMatrix matrix_;
  Runs runs_;
};

}  // namespace

JobPointer<Solution> krylov_schur(const Problem& problem, Iterate& state, Random random,
                                  const std::vector<std::string>& petsc_arguments) {
  return std::make_unique<KrylovSchur>(problem, state, random, petsc_arguments);
}

}  // namespace rowflock::eigen
