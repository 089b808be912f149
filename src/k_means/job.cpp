#include "k_means/job.hpp"

#include "comm/sharers.hpp"
#include "k_means/options.hpp"
#include "k_means/plan.hpp"
#include "k_means/silhouette.hpp"

namespace rowflock::k_means {
namespace {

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
        plan_(data, options, random) {
    data.redistribute(state.fit);
    go_on_from(state.stage);
  }

  std::optional<Fit> step() override {
    if (state_.stage == Stage::done) {
      state_.fit.trials = state_.refinements;
      return std::move(state_.fit);
    }
    if (auto result = step_part(stage_, [&] { return plan_.begin(state_); }))
      end_stage(*std::move(result));
    return {};
  }

  Status status() const override {
    Status status = stage_ ? stage_->status() : Status{};
    status.task = task_of(state_.stage);
    const Iterate& iterate = state_.iterate;
    if (status.task == Task::iterating && !iterate.loss_curve.empty()) {
      status.measure = iterate.loss_curve.back();
      if (options_.solver != Solver::minibatch)
        status.fraction = ratio(iterate.iterations, options_.max_iter);
    }
    if (state_.stage == Stage::done) status.measure = state_.fit.inertia;
    return status;
  }

 private:
  void end_stage(Fit result) {
    Fit& fit = state_.fit;
    const Stage stage = state_.stage;
    if (options_.refine) state_.refinements += result.trials;
    if (stage == Stage::solve_again && !plan_.by_hartigan() && result.inertia >= fit.inertia)
      std::swap(result, fit);
    // Only the samples of split and merge go by the rough fit of the seeding.
    if (stage == Stage::seed && plan_.by_hartigan()) fit = {};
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
    while (!plan_.takes(stage, state_.fit)) stage = following(stage);
    state_.stage = stage;
  }

  void check_distinct(const Fit& fit) const {
    const auto distinct = std::ranges::count_if(fit.masses, [](double mass) { return mass > 0; });
    if (distinct == k_) return;
    throw TooFewPoints(k_, distinct, data_.comm().any(data_.is_weighted()));
  }

  const Dataset& data_;
  const KMeansOptions& options_;
  Start& state_;
  Index k_;
  Plan plan_;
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
    const Index rows = rows_for_silhouette(*most_k_);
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
