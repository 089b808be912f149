#include "k_means/job.hpp"

#include "k_means/options.hpp"
#include "k_means/silhouette.hpp"
#include "k_means/solvers/best_start.hpp"
#include "k_means/solvers/gradient_descent.hpp"
#include "k_means/solvers/lloyd.hpp"
#include "k_means/solvers/minibatch.hpp"
#include "k_means/solvers/split_merge.hpp"

namespace rowflock::k_means {
namespace {

/// Split and merge works on a sample of so many rows for each centre. Mini-batches are for speed,
/// and settle the centres themselves, so before them it is brief.
constexpr Index refinement_rows = 2048;
constexpr Index brief_refinement_rows = 32;
constexpr int brief_refinement_iterations = 2;
/// Rows that give the silhouette to about two digits, and still show every cluster.
constexpr Index silhouette_rows = 5000;
constexpr Index silhouette_rows_per_cluster = 8;

/// Each use of random numbers has its own stream.
enum Stream : Index { random_seeds, plus_plus_seeds, solving, refining, bounding };

Task task_of(Stage stage) {
  if (stage == Stage::seed) return Task::seeding;
  if (stage == Stage::refine_seeds || stage == Stage::refine_fit) return Task::refining_centers;
  if (stage == Stage::try_descents) return Task::trying_starts;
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
        random_(random) {
    data.redistribute(state.fit);
    go_on_from(state.stage);
  }

  std::optional<Fit> step() override {
    if (state_.stage == Stage::done) return std::move(state_.fit);
    if (state_.stage == Stage::seed && !seeds_by_plus_plus()) {
      end_stage({plain_seeds()});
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
        return refines && (seeds_by_plus_plus() || options_.solver == Solver::minibatch);
      case Stage::try_descents:
        return options_.solver == Solver::gradient_descent && !options_.initial_centers;
      case Stage::refine_fit:
      case Stage::solve_again:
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
        return seed_plus_plus(data_, k_, state_.seeding, state_.fit,
                              random_.stream(plus_plus_seeds));
      case Stage::refine_seeds:
      case Stage::refine_fit: {
        const bool is_brief = options_.solver == Solver::minibatch;
        const Stop briefly{std::min(stop_.max_iter, brief_refinement_iterations), stop_.tol};
        return split_and_merge(data_, k_, iterate, state_.trials, state_.fit,
                               is_brief ? brief_refinement_rows : refinement_rows,
                               is_brief ? briefly : stop_, random_.stream(refining));
      }
      case Stage::try_descents:
        return try_descents(data_, k_, iterate, state_.trials, temperature(), stop_,
                            random_.stream(solving));
      case Stage::try_bounded_starts:
        return try_bounded_starts(data_, k_, iterate, state_.trials, *bounds_, stop_,
                                  random_.stream(bounding));
      case Stage::solve_bounded:
        return lloyd(data_, iterate, stop_, bounds_);
      default:
        if (options_.solver == Solver::als) return lloyd(data_, iterate, stop_);
        if (options_.solver == Solver::minibatch)
          return minibatch(data_, iterate, stop_.max_iter, random_.stream(solving));
        return gradient_descent(data_, iterate, temperature(), stop_, random_.stream(solving));
    }
  }

  void end_stage(Fit result) {
    Fit& fit = state_.fit;
    const Stage stage = state_.stage;
    if (stage == Stage::solve_again && result.inertia >= fit.inertia) std::swap(result, fit);
    state_.iterate = {result.centers, result.prices};
    state_.seeding = {};
    state_.trials = {};
    if (options_.solver == Solver::gradient_descent) {
      if (stage == Stage::seed) state_.seeds = result.centers;
      // The curve of the best trial leads on to that of the descent on all rows.
      result.loss_curve.insert(result.loss_curve.begin(), fit.loss_curve.begin(),
                               fit.loss_curve.end());
    }
    if (stage == Stage::solve) check_distinct(result);
    if (stage == Stage::try_descents || stage == Stage::solve || stage == Stage::solve_again ||
        stage == Stage::solve_bounded)
      fit = std::move(result);
    go_on_from(following(stage));
  }

  void go_on_from(Stage stage) {
    while (!takes(stage)) stage = following(stage);
    state_.stage = stage;
  }

  Centers plain_seeds() const {
    if (!options_.initial_centers) return seed_randomly(data_, k_, random_.stream(random_seeds));
    Centers centers = *options_.initial_centers;
    for (Index c = 0; c < k_; ++c) {
      if (!data_.project(centers.row(c)))
        refuse("starting centre {} is zero, and has no direction", c);
    }
    return centers;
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

  double temperature() {
    if (temperature_ == 0) temperature_ = temperature_scale(data_, state_.seeds);
    return temperature_;
  }

  const Dataset& data_;
  const KMeansOptions& options_;
  Start& state_;
  Index k_;
  Stop stop_;
  std::optional<SizeBounds> bounds_;
  Random random_;
  double temperature_ = 0;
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

JobPointer<Fit> fit(const Dataset& data, const KMeansOptions& options, State& state,
                    std::optional<Label> most_k) {
  return std::make_unique<AllStarts>(data, options, state, most_k);
}

}  // namespace rowflock::k_means
