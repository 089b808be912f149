#include "k_means/solvers/bounded_starts.hpp"

#include <cmath>

#include "k_means/seeding/seeding.hpp"
#include "k_means/solvers/lloyd.hpp"
#include "points/survey.hpp"

namespace rowflock::k_means {
namespace {

/// A sample of this size, after this many iterations, tells a good bounded start from a bad one.
constexpr Index trial_rows_per_center = 64;
constexpr Index fewest_trial_rows = 4096;
constexpr int trial_iterations = 40;
/// Tight bounds want centres where the rows are dense, which is where random rows fall. The more
/// clusters there are, the less one start differs from another, so the starts share these centres.
constexpr Index random_centers = 200;
constexpr Index most_random_starts = 10;

class BoundedStarts final : public Job<Fit> {
 public:
  BoundedStarts(const Dataset& data, Index k, Iterate& iterate, Trials& trials, SizeBounds bounds,
                Stop stop, Random random)
      : sample_(data.subset(stratified_rows(data.comm(), data.rows().size(),
                                            std::max(fewest_trial_rows, trial_rows_per_center * k),
                                            random))),
        k_(k),
        count_(1 + std::clamp<Index>(random_centers / k, 1, most_random_starts)),
        iterate_(iterate),
        trials_(trials),
        stop_{std::min(stop.max_iter, trial_iterations), stop.tol},
        random_(random) {
    const double share = ratio(sample_.total_rows(), data.total_rows());
    bounds_ = {std::max<Index>(1, std::floor(share * bounds.least)),
               static_cast<Index>(std::ceil(share * bounds.most))};
  }

  std::optional<Fit> step() override {
    if (trials_.count == count_) return std::move(trials_.best);
    if (iterate_.centers.rows == 0)
      iterate_ = {seed_randomly(sample_, k_, random_.stream(trials_.count - 1))};
    auto fit = step_part(lloyd_, [&] { return lloyd(sample_, iterate_, stop_, bounds_); });
    if (!fit) return {};
    if (trials_.count++ == 0 || fit->inertia < trials_.best.inertia)
      trials_.best = {.centers = std::move(fit->centers),
                      .inertia = fit->inertia,
                      .prices = std::move(fit->prices)};
    iterate_ = {};
    return {};
  }

  Status status() const override { return {.fraction = ratio(trials_.count, count_)}; }

 private:
  Dataset sample_;
  Index k_;
  Index count_;
  Iterate& iterate_;
  Trials& trials_;
  SizeBounds bounds_{};
  Stop stop_;
  Random random_;
  JobPointer<Fit> lloyd_;
};

}  // namespace

JobPointer<Fit> try_bounded_starts(const Dataset& data, Index k, Iterate& iterate, Trials& trials,
                                   SizeBounds bounds, Stop stop, Random random) {
  return std::make_unique<BoundedStarts>(data, k, iterate, trials, bounds, stop, random);
}

}  // namespace rowflock::k_means
