#include "k_means/solvers/best_start.hpp"

#include <cmath>

#include "k_means/seeding/seeding.hpp"
#include "k_means/solvers/lloyd.hpp"
#include "points/intake.hpp"

namespace rowflock::k_means {
namespace {

/// A sample of this size, after this many iterations, tells a good bounded start from a bad one.
constexpr Index rows_per_center = 64;
constexpr Index fewest_rows = 4096;
constexpr int trial_iterations = 40;
/// Tight bounds want centres where the rows are dense, which is where random rows fall. The more
/// clusters there are, the less one start differs from another, so the starts share these centres.
constexpr Index random_centers = 200;
constexpr Index most_random_starts = 10;

class BestStart final : public Job<Fit> {
 public:
  BestStart(Dataset sample, Index count, Iterate& iterate, Trials& trials, StartSolver solver)
      : sample_(std::move(sample)),
        count_(count),
        iterate_(iterate),
        trials_(trials),
        start_solver_(std::move(solver)) {}

  std::optional<Fit> step() override {
    if (trials_.count == count_) return std::move(trials_.best);
    auto fit = step_part(solver_, [&] { return start_solver_(sample_, trials_.count); });
    if (!fit) return {};
    if (trials_.count++ == 0 || fit->inertia < trials_.best.inertia)
      trials_.best = {.centers = std::move(fit->centers),
                      .inertia = fit->inertia,
                      .loss_curve = std::move(fit->loss_curve),
                      .prices = std::move(fit->prices)};
    iterate_ = {};
    return {};
  }

  Status status() const override { return {.fraction = ratio(trials_.count, count_)}; }

 private:
  Dataset sample_;
  Index count_;
  Iterate& iterate_;
  Trials& trials_;
  StartSolver start_solver_;
  JobPointer<Fit> solver_;
};

}  // namespace

JobPointer<Fit> best_start(Dataset sample, Index count, Iterate& iterate, Trials& trials,
                           StartSolver solver) {
  return std::make_unique<BestStart>(std::move(sample), count, iterate, trials, std::move(solver));
}

JobPointer<Fit> try_bounded_starts(const Dataset& data, Index k, Iterate& iterate, Trials& trials,
                                   SizeBounds bounds, Stop stop, Random random) {
  const Index size = std::max(fewest_rows, rows_per_center * k);
  Dataset drawn = data.subset(stratified_rows(data.comm(), data.rows().size(), size, random));
  const double share = ratio(drawn.total_rows(), data.total_rows());
  const SizeBounds scaled{std::max<Index>(1, std::floor(share * bounds.least)),
                          static_cast<Index>(std::ceil(share * bounds.most))};
  const Index count = 1 + std::clamp<Index>(random_centers / k, 1, most_random_starts);
  return best_start(std::move(drawn), count, iterate, trials,
                    [=, &iterate](const Dataset& sample, Index start) {
                      if (iterate.centers.rows == 0)
                        iterate = {seed_randomly(sample, k, random.stream(start - 1))};
                      return lloyd(sample, iterate,
                                   {std::min(stop.max_iter, trial_iterations), stop.tol}, scaled);
                    });
}

}  // namespace rowflock::k_means
