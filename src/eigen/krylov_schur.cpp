#include "eigen/krylov_schur.hpp"

#include <algorithm>
#include <cmath>

#include "eigen/petsc_matrix.hpp"

namespace rowflock::eigen {
namespace {

constexpr PetscInt max_restarts = 10'000;

/// Measures a residual in units of what the tolerance allows.
PetscErrorCode relative_to_tolerance(EPS /*eps*/, PetscScalar value, PetscScalar /*imaginary*/,
                                     PetscReal residual, PetscReal* error, void* tolerance) {
  *error = residual / (*static_cast<const Tolerance*>(tolerance))(value);
  return PetscErrorCode{};
}

PetscErrorCode report_restart(EPS /*eps*/, PetscInt /*restart*/, PetscInt converged,
                              PetscScalar* /*values*/, PetscScalar* /*imaginary*/,
                              PetscReal* errors, PetscInt count, void* graph) {
  if (converged < count)
    static_cast<const LocalGraph*>(graph)->comm().report(
        {"Krylov-Schur", -1, "residual/tolerance", errors[converged]});
  return PetscErrorCode{};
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

/// One solver, run as often as it takes, each time with all pairs found so far deflated.
class Search {
 public:
  Search(const Problem& problem, Random random, bool takes_options)
      : graph_(problem.graph()),
        matrix_(problem),
        tolerance_(problem.tolerance),
        random_(random),
        takes_options_(takes_options) {
    check(EPSCreate(graph_.comm().raw(), eps_.out()));
    check(EPSSetOperators(eps_, matrix_.get(), nullptr));
    check(EPSSetProblemType(eps_, EPS_HEP));
    check(EPSSetType(eps_, EPSKRYLOVSCHUR));
    check(EPSSetWhichEigenpairs(eps_, EPS_SMALLEST_REAL));
    check(EPSSetConvergenceTestFunction(eps_, relative_to_tolerance, &tolerance_, nullptr));
    check(EPSMonitorSet(eps_, report_restart, const_cast<LocalGraph*>(&graph_), nullptr));
    // The margin is for the gap between SLEPc's estimate and the true residual.
    check(EPSSetTolerances(eps_, 0.8, max_restarts));
  }

  const std::vector<Pair>& found() const { return found_; }

  bool seeks_smallest() const {
    EPSWhich which{};
    check(EPSGetWhichEigenpairs(eps_, &which));
    RG region = nullptr;
    PetscBool is_everywhere = PETSC_FALSE;
    check(EPSGetRG(eps_, &region));
    check(RGIsTrivial(region, &is_everywhere));
    return which == EPS_SMALLEST_REAL && is_everywhere == PETSC_TRUE;
  }

  void take_as_found(const Eigenpairs& pairs) {
    for (Index j = 0; j < std::ssize(pairs.values); ++j) {
      found_.push_back({pairs.values[j], vector_of([&](Index v) { return pairs.vectors(v, j); })});
    }
  }

  /// Finds the `count` smallest pairs that are left, and returns the least value among them.
  double find_more(Index count) {
    const Random draws = random_.stream(runs_++);
    const auto entry = [&](Index v) { return draws.uniform(graph_.halo.global(v)) - 0.5; };
    return run(vector_of(entry), count, std::max(2 * count, count + 24));
  }

  /// A start that is already within the tolerance needs only the shortest of Krylov spaces.
  void finish(const WarmStart& start) {
    for (Index j = 0; j < std::ssize(start.pairs.values); ++j) {
      run(vector_of([&](Index v) { return start.pairs.vectors(v, j); }), 1,
          start.converged ? 3 : 25);
    }
  }

  Solution solution(Index count) const {
    EPSType type = nullptr;
    check(EPSGetType(eps_, &type));
    Solution result{
        {{}, Matrix<double>(graph_.rows(), count)}, type, count_products() - products_before_};
    for (Index j = 0; j < count; ++j) {
      const PetscScalar* entries = nullptr;
      check(VecGetArrayRead(found_[j].vector, &entries));
      for (Index v = 0; v < graph_.rows(); ++v) result.pairs.vectors(v, j) = entries[v];
      check(VecRestoreArrayRead(found_[j].vector, &entries));
      result.pairs.values.push_back(std::max(found_[j].value, 0.0));
    }
    return result;
  }

 private:
  template <class Entry>
  OwnedVec vector_of(Entry entry) const {
    OwnedVec vector;
    check(MatCreateVecs(matrix_.get(), vector.out(), nullptr));
    PetscScalar* entries = nullptr;
    check(VecGetArray(vector, &entries));
    for (Index v = 0; v < graph_.rows(); ++v) entries[v] = entry(v);
    check(VecRestoreArray(vector, &entries));
    return vector;
  }

  double run(Vec start, Index count, Index basis_size) {
    basis_size = std::min(basis_size, graph_.total_rows() - std::ssize(found_));
    // SLEPc sizes its basis once, and forgets both spaces after each solve.
    check(EPSReset(eps_));
    check(EPSSetOperators(eps_, matrix_.get(), nullptr));
    check(EPSSetDimensions(eps_, static_cast<PetscInt>(count), static_cast<PetscInt>(basis_size),
                           PETSC_DEFAULT));
    std::vector<Vec> deflated;
    for (const Pair& pair : found_) deflated.push_back(pair.vector);
    check(EPSSetDeflationSpace(eps_, static_cast<PetscInt>(deflated.size()), deflated.data()));
    check(EPSSetInitialSpace(eps_, 1, &start));
    try {
      if (takes_options_) check(EPSSetFromOptions(eps_));
      check(EPSSetUp(eps_));
    } catch (const std::runtime_error& error) {
      refuse("SLEPc refused its options: {}", error.what());  // they are the same on every rank
    }
    check(EPSSolve(eps_));

    PetscInt restarts = 0;
    PetscInt converged = 0;
    check(EPSGetIterationNumber(eps_, &restarts));
    check(EPSGetConverged(eps_, &converged));
    if (converged < count) {
      throw ConvergenceError(
          fmt::format("the eigensolver missed --eigen-tol in {} restarts, with {} eigenvectors "
                      "found; weights that "
                      "span many orders of magnitude can cause that",
                      restarts, std::ssize(found_) + converged));
    }

    double least = std::numeric_limits<double>::infinity();
    for (PetscInt i = 0; i < count; ++i) {
      Pair pair{0, vector_of([](Index) { return 0.0; })};
      check(EPSGetEigenpair(eps_, i, &pair.value, nullptr, pair.vector, nullptr));
      least = std::min(least, pair.value);
      found_.push_back(std::move(pair));
    }
    std::ranges::stable_sort(found_, {}, &Pair::value);
    return least;
  }

  const LocalGraph& graph_;
  PetscMatrix matrix_;
  Tolerance tolerance_;
  Random random_;
  bool takes_options_;
  OwnedEps eps_;
  std::vector<Pair> found_;
  Index runs_ = 0;
  Index products_before_ = count_products();
};

void find_pairs(Search& search, const Problem& problem, const WarmStart* start) {
  const Index n = problem.graph().total_rows();
  const Index count = problem.count;
  if (n <= 2 * count + 2) {
    // Too small to leave a Krylov space beside the deflated vectors: take the whole spectrum.
    search.find_more(n);
    return;
  }
  search.take_as_found(problem.null_space());
  if (start != nullptr) return search.finish(*start);
  const Index missing = count - problem.n_pieces;
  search.find_more(missing);
  // A Krylov space holds one vector of each eigenspace, so repeats show only in another run.
  while (missing > 1 && std::ssize(search.found()) + 2 <= n) {
    const double largest = search.found()[count - 1].value;
    if (search.find_more(1) >= largest - problem.tolerance(largest)) break;
  }
}

}  // namespace

Solution krylov_schur(const Problem& problem, const WarmStart* start, Random random,
                      const std::vector<std::string>& petsc_arguments) {
  const Session session(problem.graph().comm(), petsc_arguments);
  Search search(problem, random, true);
  find_pairs(search, problem, start);
  Solution solution = search.solution(problem.count);
  if (search.seeks_smallest()) return solution;

  // Options have sent the solver elsewhere, and a small residual does not show where it ended.
  Search reference(problem, random, false);
  find_pairs(reference, problem, start);
  for (Index j = 0; j < problem.count; ++j) {
    const double smallest = reference.found()[j].value;
    if (solution.pairs.values[j] > smallest + 2 * problem.tolerance(smallest))
      refuse(
          "with the options for SLEPc, eigenvalue {} came out as {:.6g}, and the right one is "
          "{:.6g}",
          j + 1, solution.pairs.values[j], smallest);
  }
  return solution;
}

}  // namespace rowflock::eigen
