#include "k_means/job.hpp"

#include "comm/sharers.hpp"
#include "k_means/assignment/choices.hpp"
#include "k_means/assignment/nearest.hpp"
#include "k_means/options.hpp"
#include "k_means/seeding/split.hpp"
#include "k_means/seeding/top_down.hpp"
#include "k_means/silhouette.hpp"
#include "k_means/solvers/bounded_starts.hpp"
#include "k_means/solvers/gradient_descent.hpp"
#include "k_means/solvers/list_refinement.hpp"
#include "k_means/solvers/lloyd.hpp"
#include "k_means/solvers/minibatch.hpp"
#include "k_means/solvers/split_merge.hpp"

namespace rowflock::k_means {
namespace {

/// The refinements work on a sample of so many rows for each centre. Mini-batches are for speed,
/// and settle the centres themselves, so before them it is brief.
constexpr Index refinement_rows = 2048;
constexpr Index list_refinement_rows = 256;
constexpr Index descent_refinement_rows = 256;
constexpr Index few_descent_trials = 3;
constexpr Index brief_refinement_rows = 32;
constexpr int brief_refinement_iterations = 2;
/// In clusters of up to this many rows, each row holds its centre near, and Lloyd's method stalls.
/// With fewer of them, split and merge makes up for that.
constexpr Index small_cluster = 48;
constexpr Index fewest_small_clusters = 128;
/// Among many centres, iterations under size bounds go on while they gain this many times `tol`.
constexpr double bounded_gain = 30;
/// Top-down splits leave some clumps with two centres and some with none, as k-means++ does not. So
/// many rounds mend that.
constexpr int seeding_rounds = 4;
/// With more centres, one start differs little from another.
constexpr Index few_centers = 64;
/// Rows that give the silhouette to about two digits, and still show every cluster.
constexpr Index silhouette_rows = 5000;
constexpr Index silhouette_rows_per_cluster = 8;

/// Each use of random numbers has its own stream.
enum Stream : Index { random_seeds, plus_plus_seeds, solving, refining, bounding, splitting };

Task task_of(Stage stage) {
  if (stage == Stage::seed) return Task::seeding;
  if (stage == Stage::refine_seeds || stage == Stage::refine_descent || stage == Stage::refine_fit)
    return Task::refining_centers;
  if (stage == Stage::try_bounded_starts || stage == Stage::solve_bounded)
    return Task::bounding_sizes;
  return Task::iterating;
}

Stage following(Stage stage) {
  return Stage{static_cast<int>(stage) + 1};
}

/// Takes one start through its stages.
class OneStart final : public Job<Fit> {
 public:
  OneStart(const Dataset& data, const KMeansOptions& options, Start& state, Random random)
      : data_(data),
        options_(options),
        state_(state),
        k_(options.n_clusters),
        stop_{options.max_iter, options.tol},
        bounds_(checked_bounds(data, options)),
        by_hartigan_(takes_hartigan(data, options, k_)),
        random_(random) {
    data.redistribute(state.fit);
    go_on_from(state.stage);
  }

  std::optional<Fit> step() override {
    if (state_.stage == Stage::done) {
      state_.fit.trials = state_.refinements;
      return std::move(state_.fit);
    }
    if (state_.stage == Stage::seed && !seeds_by_plus_plus()) {
      end_stage({plain_seeds()});
    } else if (state_.stage == Stage::seed && options_.solver == Solver::minibatch &&
               !options_.refine && k_ <= few_centers) {
      end_stage({best_of_starts(data_, k_, random_.stream(plus_plus_seeds))});
    } else if (state_.stage == Stage::try_bounded_starts && chooses_among_few(k_)) {
      end_stage({fit_to_bounds(data_, state_.fit, *bounds_, random_.stream(bounding))});
    } else if (auto result = step_part(stage_, [&] { return begin_stage(); })) {
      end_stage(*std::move(result));
    }
    return {};
  }

  Status status() const override {
    Status status = stage_ ? stage_->status() : Status{};
    status.task = task_of(state_.stage);
    const Iterate& iterate = state_.iterate;
    if (status.task == Task::iterating && !iterate.loss_curve.empty()) {
      status.measure = iterate.loss_curve.back();
      if (options_.solver != Solver::minibatch)
        status.fraction = ratio(iterate.iterations, stop_.max_iter);
    }
    if (state_.stage == Stage::done) status.measure = state_.fit.inertia;
    return status;
  }

 private:
  bool seeds_by_plus_plus() const {
    return options_.solver != Solver::gradient_descent &&
           options_.init == Seeding::kmeans_plus_plus && !options_.initial_centers;
  }

  bool takes(Stage stage) const {
    const bool refines = options_.refine && k_ > 1 && options_.max_iter > 0;
    switch (stage) {
      case Stage::refine_seeds:
        if (by_hartigan_) return has_sample_to_refine(data_, k_, list_refinement_rows);
        if (seeds_by_plus_plus() && are_many(data_, k_)) return true;
        return refines && (seeds_by_plus_plus() || options_.solver == Solver::minibatch);
      case Stage::refine_descent:
        return options_.solver == Solver::gradient_descent && !options_.initial_centers && k_ > 1 &&
               options_.max_iter > 0;
      case Stage::refine_fit:
      case Stage::solve_again:
        if (by_hartigan_) return stage == Stage::solve_again && stop_.tol == 0;
        return refines && options_.solver == Solver::als && !seeds_by_plus_plus();
      case Stage::try_bounded_starts:
        return breaks_bounds() && refines && !options_.initial_centers;
      case Stage::solve_bounded:
        return breaks_bounds();
      default:
        return true;
    }
  }

  JobPointer<Fit> begin_stage() {
    Iterate& iterate = state_.iterate;
    switch (state_.stage) {
      case Stage::seed:
        if (iterate.centers.rows > 0)
          return split_top_down(data_, k_, iterate, !are_many(data_, k_),
                                random_.stream(splitting));
        return seed_plus_plus(data_, first_level(data_, k_), state_.seeding, state_.fit,
                              random_.stream(plus_plus_seeds));
      case Stage::refine_seeds:
      case Stage::refine_descent:
      case Stage::refine_fit:
        return refine();
      case Stage::try_bounded_starts:
        return try_bounded_starts(data_, k_, iterate, state_.trials, *bounds_, stop_,
                                  random_.stream(bounding));
      case Stage::solve_bounded:
        return lloyd(
            data_, iterate,
            {stop_.max_iter, stop_.tol, chooses_among_few(k_) ? bounded_gain * stop_.tol : 0},
            bounds_);
      default:
        if (by_hartigan_ && state_.stage == Stage::solve)
          return refine_all(data_, k_, iterate, state_.trials, !takes(Stage::refine_seeds), stop_,
                            random_.stream(solving));
        if (options_.solver == Solver::als) return lloyd(data_, iterate, stop_);
        if (options_.solver == Solver::minibatch)
          return minibatch(data_, iterate, stop_.max_iter, random_.stream(solving));
        return gradient_descent(data_, iterate, stop_, random_.stream(solving));
    }
  }

  JobPointer<Fit> refine() {
    const Random random = random_.stream(refining);
    if (options_.solver == Solver::gradient_descent) {
      const auto descent = [random](const Dataset& data, Iterate& iterate, Stop stop) {
        return gradient_descent(data, iterate, stop, random);
      };
      return split_and_merge(data_, k_, state_.iterate, state_.trials, state_.fit,
                             {descent_refinement_rows, descent, false,
                              is_large(k_, data_.rows().dim()) ? few_descent_trials : k_ + 100},
                             stop_, random);
    }
    if (by_hartigan_)
      return refine_sample(data_, k_, state_.iterate, state_.trials, list_refinement_rows, stop_,
                           random);
    if (are_many(data_, k_))
      return refine_sample(data_, k_, state_.iterate, state_.trials, brief_refinement_rows,
                           {seeding_rounds, KMeansOptions().tol}, random);
    const bool is_brief = options_.solver == Solver::minibatch;
    const Stop stop{
        is_brief ? std::min(stop_.max_iter, brief_refinement_iterations) : stop_.max_iter,
        stop_.tol};
    const auto solver = [](const Dataset& data, Iterate& iterate, Stop settling) {
      return lloyd(data, iterate, settling);
    };
    return split_and_merge(data_, k_, state_.iterate, state_.trials, state_.fit,
                           {is_brief ? brief_refinement_rows : refinement_rows, solver, !is_brief},
                           stop, random);
  }

  void end_stage(Fit result) {
    Fit& fit = state_.fit;
    const Stage stage = state_.stage;
    if (options_.refine) state_.refinements += result.trials;
    if (stage == Stage::solve_again && !by_hartigan_ && result.inertia >= fit.inertia)
      std::swap(result, fit);
    state_.seeding = {};
    state_.trials = {};
    if (options_.solver == Solver::gradient_descent) {
      // The curve of the first descent leads on to that of the descent on all rows.
      result.loss_curve.insert(result.loss_curve.begin(), fit.loss_curve.begin(),
                               fit.loss_curve.end());
    }
    if (stage == Stage::solve) check_distinct(result);
    const bool lacks_centers = result.centers.rows < k_;
    const bool is_kept = stage == Stage::refine_descent || stage == Stage::solve ||
                         stage == Stage::solve_again || stage == Stage::solve_bounded;
    if (is_kept) {
      fit = std::move(result);
    } else {
      state_.iterate = {std::move(result.centers), std::move(result.prices)};
    }
    go_on_from(lacks_centers ? stage : following(stage));
    if (is_kept)
      state_.iterate = {
          state_.stage == Stage::done ? Centers() : shared_copy(data_.comm(), fit.centers),
          fit.prices};
  }

  void go_on_from(Stage stage) {
    while (!takes(stage)) stage = following(stage);
    state_.stage = stage;
  }

  Centers plain_seeds() const {
    if (!options_.initial_centers) return seed_randomly(data_, k_, random_.stream(random_seeds));
    return usable_centers(data_, *options_.initial_centers);
  }

  void check_distinct(const Fit& fit) const {
    const auto distinct = std::ranges::count_if(fit.masses, [](double mass) { return mass > 0; });
    if (distinct == k_) return;
    refuse("k = {}, but there {} only {} distinct point{}{}", k_, distinct == 1 ? "is" : "are",
           distinct, distinct == 1 ? "" : "s",
           data_.comm().any(data_.is_weighted()) ? " with weight" : "");
  }

  bool breaks_bounds() const {
    return bounds_ && std::ranges::any_of(state_.fit.masses, [&](double size) {
             return bounds_->violation(static_cast<Index>(size)) > 0;
           });
  }

  const Dataset& data_;
  const KMeansOptions& options_;
  Start& state_;
  Index k_;
  Stop stop_;
  std::optional<SizeBounds> bounds_;
  bool by_hartigan_;
  Random random_;
  JobPointer<Fit> stage_;
};

/// Runs all starts for each k in turn.
class AllStarts final : public Job<Fit> {
 public:
  AllStarts(const Dataset& data, KMeansOptions options, State& state, std::optional<Label> most_k)
      : data_(data), options_(std::move(options)), state_(state), most_k_(most_k) {
    check_options(data, options_, most_k);
    options_.n_clusters += static_cast<Label>(state.scores.size());
    data.redistribute(state.best);
    data.redistribute(state.chosen);
    begin_start();
  }

  std::optional<Fit> step() override {
    if (state_.starts == options_.n_init) return score();
    std::optional<Fit> fit = start_->step();
    if (!fit) return {};
    if (state_.starts++ == 0 || fit->inertia < state_.best.inertia) state_.best = *std::move(fit);
    if (state_.starts == options_.n_init && !most_k_) return std::move(state_.best);
    state_.start = {};
    begin_start();
    return {};
  }

  Status status() const override {
    return state_.starts == options_.n_init ? Status{Task::scoring} : start_->status();
  }

 private:
  void begin_start() {
    start_ = std::make_unique<OneStart>(data_, options_, state_.start,
                                        Random(options_.seed).stream(state_.starts));
  }

  /// Scores this k of a range, and goes on to the next.
  std::optional<Fit> score() {
    const Label k = options_.n_clusters++;
    const Index rows = std::max(silhouette_rows, silhouette_rows_per_cluster * *most_k_);
    const double value = silhouette(data_, state_.best.labels, k, rows, Random(options_.seed));
    const bool is_highest = std::ranges::all_of(
        state_.scores, [&](const auto& other) { return value > other.silhouette; });
    state_.scores.push_back({k, state_.best.inertia, value});
    if (is_highest) state_.chosen = std::move(state_.best);
    if (k == *most_k_) return std::move(state_.chosen);
    state_.best = {};
    state_.starts = 0;
    begin_start();
    return {};
  }

  const Dataset& data_;
  KMeansOptions options_;
  State& state_;
  std::optional<Label> most_k_;
  JobPointer<Fit> start_;
};

}  // namespace

bool takes_hartigan(const Dataset& data, const KMeansOptions& options, Index k) {
  return options.solver == Solver::als && options.refine && options.max_iter > 0 &&
         (are_many(data, k) ||
          (data.rows().dense() != nullptr && data.rows().dim() > 1 && k >= fewest_small_clusters &&
           data.total_rows() <= small_cluster * k));
}

JobPointer<Fit> fit(const Dataset& data, const KMeansOptions& options, State& state,
                    std::optional<Label> most_k) {
  return std::make_unique<AllStarts>(data, options, state, most_k);
}

}  // namespace rowflock::k_means
