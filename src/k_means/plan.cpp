#include "k_means/plan.hpp"

#include "k_means/assignment/choices.hpp"
#include "k_means/assignment/nearest.hpp"
#include "k_means/options.hpp"
#include "k_means/seeding/for_bounds.hpp"
#include "k_means/seeding/split.hpp"
#include "k_means/seeding/top_down.hpp"
#include "k_means/solvers/bounded_starts.hpp"
#include "k_means/solvers/gradient_descent.hpp"
#include "k_means/solvers/list_refinement.hpp"
#include "k_means/solvers/lloyd.hpp"
#include "k_means/solvers/minibatch.hpp"
#include "k_means/solvers/split_merge.hpp"

namespace rowflock::k_means {
namespace {

/// Mini-batches are for speed, and settle the centres themselves, so the refinement before them is
/// brief.
constexpr Index brief_refinement_rows = 32;
constexpr int brief_refinement_iterations = 2;
/// At a large k, a trial by gradient descent must gain this part of the inertia.
constexpr double dear_trial_gain = 0.01;
/// With fewer small clusters, split and merge makes up for a stalled Lloyd.
constexpr Index fewest_small_clusters = 128;
/// Among many centres, iterations under size bounds go on while they gain this many times `tol`.
constexpr double bounded_gain = 30;
/// On so many bytes of rows, a pass is dear. Where the centres are refined on a sample, passes go
/// on only while they gain this many times `tol`.
constexpr Index dear_pass_bytes = Index{1} << 28;
constexpr double dear_pass_gain = 0.1;
/// Top-down splits leave some clumps with two centres and some with none, as k-means++ does not. So
/// many rounds mend that.
constexpr int seeding_rounds = 4;
/// With more centres, one start differs little from another.
constexpr Index few_centers = 64;

/// Each use of random numbers has its own stream.
enum Stream : Index { random_seeds, plus_plus_seeds, solving, refining, bounding, splitting };

/// A stage that finds its centres in one step.
class OneStep final : public Job<Fit> {
 public:
  explicit OneStep(Centers centers) : centers_(std::move(centers)) {}
  std::optional<Fit> step() override { return Fit{std::move(centers_)}; }

 private:
  Centers centers_;
};

JobPointer<Fit> just(Centers centers) {
  return std::make_unique<OneStep>(std::move(centers));
}

bool takes_hartigan(const Dataset& data, const KMeansOptions& options, Index k) {
  const bool are_small =
      suits_grid(data) && k >= fewest_small_clusters && data.total_rows() <= small_cluster * k;
  return options.solver == Solver::als && options.refine && options.max_iter > 0 &&
         (are_many(data, k) || are_small);
}

}  // namespace

Plan::Plan(const Dataset& data, const KMeansOptions& options, Random random)
    : data_(data),
      options_(options),
      k_(options.n_clusters),
      stop_{options.max_iter, options.tol},
      bounds_(checked_bounds(data, options)),
      by_hartigan_(takes_hartigan(data, options, k_)),
      random_(random) {}

bool Plan::seeds_by_plus_plus() const {
  return options_.solver != Solver::gradient_descent &&
         options_.init == Seeding::kmeans_plus_plus && !options_.initial_centers;
}

bool Plan::breaks_bounds(const Fit& fit) const {
  return bounds_ && std::ranges::any_of(fit.masses, [&](double size) {
           return bounds_->violation(static_cast<Index>(size)) > 0;
         });
}

bool Plan::takes(Stage stage, const Fit& latest) const {
  const bool can_move = k_ > 1 && options_.max_iter > 0;
  const bool refines = options_.refine && can_move;
  switch (stage) {
    case Stage::refine_seeds:
      if (by_hartigan_) return has_sample_to_refine(data_, k_, dear_refinement_rows);
      if (seeds_by_plus_plus()) return refines || are_many(data_, k_);
      return refines && options_.solver == Solver::minibatch;
    case Stage::refine_descent:
      return can_move && options_.solver == Solver::gradient_descent && !options_.initial_centers;
    case Stage::refine_fit:
    case Stage::solve_again:
      if (by_hartigan_) return stage == Stage::solve_again && stop_.tol == 0;
      return refines && options_.solver == Solver::als && !seeds_by_plus_plus();
    case Stage::try_bounded_starts:
      return breaks_bounds(latest) && refines && !options_.initial_centers;
    case Stage::solve_bounded:
      return breaks_bounds(latest);
    default:
      return true;
  }
}

JobPointer<Fit> Plan::begin(Start& state) const {
  switch (state.stage) {
    case Stage::seed:
      return seed(state);
    case Stage::refine_seeds:
    case Stage::refine_descent:
    case Stage::refine_fit:
      return refine(state);
    case Stage::try_bounded_starts:
      return prepare_for_bounds(state);
    case Stage::solve_bounded:
      return lloyd(
          data_, state.iterate,
          {stop_.max_iter, stop_.tol, chooses_among_few(k_) ? bounded_gain * stop_.tol : 0},
          bounds_);
    default:
      return solve(state);
  }
}

JobPointer<Fit> Plan::seed(Start& state) const {
  if (options_.initial_centers)
    return just(usable_centers(data_.comm(), *options_.initial_centers, options_.metric));
  if (!seeds_by_plus_plus()) return just(seed_randomly(data_, k_, random_.stream(random_seeds)));
  if (options_.solver == Solver::minibatch && !options_.refine && k_ <= few_centers)
    return just(best_of_starts(data_, k_, random_.stream(plus_plus_seeds)));
  if (state.iterate.centers.rows > 0)
    return split_top_down(data_, k_, state.iterate, random_.stream(splitting));
  return seed_plus_plus(data_, first_level(k_, data_.rows().dim()), state.seeding, state.fit,
                        random_.stream(plus_plus_seeds));
}

JobPointer<Fit> Plan::refine(Start& state) const {
  const Random random = random_.stream(refining);
  const auto with = [&](Effort effort, Stop stop) {
    return split_and_merge(data_, k_, state.iterate, state.trials, state.fit, std::move(effort),
                           stop, random);
  };
  if (options_.solver == Solver::gradient_descent) {
    Effort effort{dear_refinement_rows, [random](const Dataset& data, Iterate& iterate, Stop stop) {
                    return gradient_descent(data, iterate, stop, random);
                  }};
    if (is_large(k_, data_.rows().dim())) effort.worthwhile_gain = dear_trial_gain;
    return with(std::move(effort), stop_);
  }
  if (by_hartigan_)
    return refine_sample(data_, k_, state.iterate, state.trials, dear_refinement_rows, stop_,
                         random);
  if (are_many(data_, k_))
    return refine_sample(data_, k_, state.iterate, state.trials, brief_refinement_rows,
                         {seeding_rounds, KMeansOptions().tol}, random);
  const auto solver = [](const Dataset& data, Iterate& iterate, Stop stop) {
    return lloyd(data, iterate, stop);
  };
  if (options_.solver == Solver::als)
    return with({.rows_per_center = refinement_rows, .solver = solver, .may_be_thorough = true},
                stop_);
  return with({brief_refinement_rows, solver},
              {std::min(stop_.max_iter, brief_refinement_iterations), stop_.tol});
}

JobPointer<Fit> Plan::solve(Start& state) const {
  const Random random = random_.stream(solving);
  if (by_hartigan_ && state.stage == Stage::solve)
    return refine_all(data_, k_, state.iterate, state.trials,
                      !takes(Stage::refine_seeds, state.fit), stop_, random);
  if (options_.solver == Solver::als) {
    const bool is_dear =
        options_.refine && data_.total_rows() * data_.rows().row_bytes() >= dear_pass_bytes;
    return lloyd(data_, state.iterate,
                 {stop_.max_iter, stop_.tol, is_dear ? dear_pass_gain * stop_.tol : 0});
  }
  if (options_.solver == Solver::minibatch)
    return minibatch(data_, state.iterate, stop_.max_iter, random);
  return gradient_descent(data_, state.iterate, stop_, random);
}

JobPointer<Fit> Plan::prepare_for_bounds(Start& state) const {
  const Random random = random_.stream(bounding);
  if (chooses_among_few(k_)) return just(fit_to_bounds(data_, state.fit, *bounds_, random));
  return try_bounded_starts(data_, k_, state.iterate, state.trials, *bounds_, stop_, random);
}

}  // namespace rowflock::k_means
