#include "k_means/solvers/list_refinement.hpp"

#include "k_means/seeding/coreset.hpp"
#include "k_means/seeding/split.hpp"
#include "k_means/solvers/hartigan.hpp"
#include "k_means/solvers/lloyd.hpp"

namespace rowflock::k_means {
namespace {

/// A round pays if it lowers the inertia by this many times `tol`. That grows with the columns, as
/// its cost does.
constexpr double gain_per_column = 0.25;
constexpr double least_gain = 5;
constexpr double most_gain = 100;
/// The first rounds move this part of the centres. Once they gain little, each moves fewer than the
/// last, and after a loss far fewer.
constexpr Index first_round_divisor = 4;
constexpr double large_gain = 0.02;
constexpr double after_small_gain = 0.7;
constexpr double after_loss = 0.25;
/// A gain that falls from more than this many times what pays to nothing may be that of too many
/// moves.
constexpr double steepest_fall = 10;
/// The most sweeps before and after clusters are dissolved.
constexpr int opening_sweeps = 3;
constexpr int closing_sweeps = 6;

class ListRefinement final : public Job<Fit> {
 public:
  ListRefinement(const Dataset& all, std::optional<Dataset> sample, Index k, Iterate& iterate,
                 Trials& trials, bool splits, bool concludes, Stop stop, Random random)
      : sample_(std::move(sample)),
        data_(sample_ ? *sample_ : all),
        k_(k),
        iterate_(iterate),
        trials_(trials),
        splits_(splits),
        concludes_(concludes),
        stop_(stop),
        random_(random) {
    // Any state but this job's own, such as that of split_and_merge(), gives only its centres.
    if (iterate.centers.rows > 0 || iterate.iterations == 0) {
      iterate = {std::move(iterate.centers.rows > 0 ? iterate.centers : trials.best.centers)};
      trials = {};
    }
    data_.redistribute(trials.best);
  }

  std::optional<Fit> step() override {
    Fit& best = trials_.best;
    if (iterate_.converged || iterate_.iterations >= stop_.max_iter) {
      if (!concludes_) return Fit{.centers = std::move(best.centers), .trials = trials_.count};
      iterate_.centers = std::move(best.centers);
      Fit fit = conclude(data_, std::move(iterate_), best.labels);
      fit.by_hartigan = true;
      fit.trials = splits_ ? trials_.count : 0;
      return fit;
    }
    if (iterate_.iterations++ == 0) {
      best = round(std::move(iterate_.centers), {});
      trials_.centers_to_move = splits_ ? k_ / first_round_divisor : 0;
      iterate_.centers = {};
    } else {
      judge(round(split_costliest(data_, best, trials_.centers_to_move, Next::other,
                                  random_.stream(trials_.count++)),
                  best.labels));
    }
    iterate_.loss_curve.push_back(best.inertia);
    return {};
  }

 private:
  Fit round(Centers centers, std::optional<std::span<const Label>> labels) const {
    const Index surplus = centers.rows - k_;
    Hartigan hartigan(data_, std::move(centers), labels);
    hartigan.settle(surplus > 0 || splits_ ? opening_sweeps : closing_sweeps);
    if (surplus > 0) {
      hartigan.dissolve(surplus);
      hartigan.settle(closing_sweeps);
    }
    Fit fit = std::move(hartigan).conclude();
    return fit.centers.rows > k_ ? round(std::move(fit.centers), fit.labels) : std::move(fit);
  }

  void judge(Fit trial) {
    const double before = trials_.best.inertia;
    const double gain = before - trial.inertia;
    const double worthwhile =
        stop_.tol * std::clamp(gain_per_column * static_cast<double>(trial.centers.cols),
                               least_gain, most_gain);
    const std::vector<double>& curve = iterate_.loss_curve;
    const bool has_tailed_off =
        gain >= 0 && (curve.size() < 2 ||
                      curve[curve.size() - 2] - before <= steepest_fall * worthwhile * before);
    iterate_.converged =
        gain <= worthwhile * before && (has_tailed_off || trials_.centers_to_move == 0);
    const double kept = gain < 0 ? after_loss : gain < large_gain * before ? after_small_gain : 1;
    trials_.centers_to_move =
        static_cast<Index>(kept * static_cast<double>(trials_.centers_to_move));
    if (gain > 0) trials_.best = std::move(trial);
  }

  std::optional<Dataset> sample_;
  const Dataset& data_;
  Index k_;
  Iterate& iterate_;
  Trials& trials_;
  bool splits_;
  bool concludes_;
  Stop stop_;
  Random random_;
};

}  // namespace

bool has_sample_to_refine(const Dataset& data, Index k, Index rows_per_center) {
  return is_worth_sampling(data, rows_per_center * k);
}

JobPointer<Fit> refine_sample(const Dataset& data, Index k, Iterate& iterate, Trials& trials,
                              Index rows_per_center, Stop stop, Random random) {
  return std::make_unique<ListRefinement>(
      data, smaller_sample(data, {}, rows_per_center * k, random.stream(-1)), k, iterate, trials,
      true, false, stop, random);
}

JobPointer<Fit> refine_all(const Dataset& data, Index k, Iterate& iterate, Trials& trials,
                           bool splits, Stop stop, Random random) {
  return std::make_unique<ListRefinement>(data, std::nullopt, k, iterate, trials, splits, true,
                                          stop, random);
}

}  // namespace rowflock::k_means
