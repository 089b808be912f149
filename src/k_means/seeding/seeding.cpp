#include "k_means/seeding/seeding.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "k_means/assignment/nearest.hpp"
#include "k_means/seeding/coreset.hpp"

namespace rowflock::k_means {
namespace {

/// Every rank holds the sample, or "pool". It has several rows for each centre where these bytes
/// allow, and always two.
constexpr Index pool_bytes = Index{16} << 20;
constexpr Index pool_rows_per_center = 12;
constexpr Index usual_pool = 1024;
constexpr Index smallest_pool = 128;
/// Candidates for each centre. With many centres, one poor choice matters less.
constexpr Index many_centers = 128;
constexpr int candidates_if_few = 6;
constexpr int candidates_if_many = 3;
/// One pass over the pool adds up to this part of the centres, which changes the odds only a
/// little.
constexpr Index growth_divisor = 8;
constexpr Index most_at_once = 64;
/// The first sample is good to this part of the cost about the origin. If the centres leave less,
/// what it missed may matter.
constexpr double trusted_cost = 1.0 / 8;

int candidates_for(Index k) {
  return k <= many_centers ? candidates_if_few : candidates_if_many;
}

class PlusPlus final : public Job<Fit> {
 public:
  PlusPlus(const Dataset& data, Index k, SeedingState& state, Fit& rough, Random random)
      : data_(data), k_(k), state_(state), rough_(rough), random_(random) {}

  std::optional<Fit> step() override {
    if (!pool_) draw_pool();
    const Index have = std::ssize(state_.chosen);
    const int trials = candidates_for(k_);
    const std::vector<Local> candidates =
        draw(std::min({k_ - have, 1 + have / growth_divisor, most_at_once}) * trials);
    if (!candidates.empty() && add_best_of(candidates, trials)) return {};

    state_.chosen.resize(k_, state_.chosen[0]);
    Centers centers = pool_->take(state_.chosen);
    const double inertia =
        std::inner_product(state_.squares.begin(), state_.squares.end(), weights_.begin(), 0.0);
    if (round() == 1 || inertia > trusted_cost * data_.cost_about_origin() ||
        data_.total_rows() <= pool_size(k_, data_.rows().row_bytes()))
      return Fit{std::move(centers)};
    rough_ = assign_nearest(data_, std::move(centers));
    state_ = {};
    pool_.reset();
    return {};
  }

  Status status() const override { return {.fraction = ratio(std::ssize(state_.chosen), k_)}; }

 private:
  Index round() const { return rough_.masses.empty() ? 0 : 1; }

  void draw_pool() {
    const Sample sample = draw_sample(data_, rough_, pool_size(k_, data_.rows().row_bytes()),
                                      random_.stream(round()).stream(0));
    pool_ = data_.rows().gather(data_.comm(), sample.rows);
    weights_ = data_.comm().concatenate(sample.weights);
    if (!state_.chosen.empty()) return;
    state_.squares.assign(pool_->size(), 1.0);
    state_.chosen = draw(1);
    state_.squares = pool_->distances(pool_->take(state_.chosen), Buffer<Label>(pool_->size(), 0));
  }

  /// Rows drawn by weight times squared distance; none if every row sits on a centre.
  std::vector<Local> draw(Index count) {
    std::vector<double> cumulative(pool_->size());
    double total = 0;
    for (Index i = 0; i < pool_->size(); ++i)
      cumulative[i] = total += weights_[i] * state_.squares[i];
    const Random random = random_.stream(round()).stream(1);
    std::vector<Local> drawn;
    while (total > 0 && std::ssize(drawn) < count) {
      const auto hit = std::ranges::lower_bound(cumulative, total * random.uniform(state_.draws++));
      drawn.push_back(static_cast<Local>(hit - cumulative.begin()));
    }
    return drawn;
  }

  /// From each run of `trials` candidates, adds the one that saves most.
  bool add_best_of(std::span<const Local> candidates, int trials) {
    std::vector<std::vector<CloserCenter>> reach(candidates.size());
    for (const CloserCenter& closer : pool_->closer(pool_->take(candidates), state_.squares)) {
      reach[closer.candidate].push_back(closer);
    }
    const std::size_t before = state_.chosen.size();
    for (std::size_t run = 0; run < candidates.size(); run += trials) {
      std::size_t best = run;
      double best_saving = 0;
      for (std::size_t c = run; c < run + trials; ++c) {
        double saving = 0;
        for (const CloserCenter& to : reach[c]) {
          saving += weights_[to.row] * std::max(0.0, state_.squares[to.row] - to.square);
        }
        if (saving > best_saving) std::tie(best, best_saving) = std::pair(c, saving);
      }
      if (best_saving == 0) continue;
      state_.chosen.push_back(candidates[best]);
      for (const CloserCenter& to : reach[best])
        state_.squares[to.row] = std::min(state_.squares[to.row], to.square);
    }
    return state_.chosen.size() > before;
  }

  const Dataset& data_;
  Index k_;
  SeedingState& state_;
  Fit& rough_;
  Random random_;
  std::unique_ptr<Rows> pool_;
  Buffer<double> weights_;
};

}  // namespace

Index pool_size(Index k, Index row_bytes) {
  return std::max({std::min(std::max(pool_rows_per_center * k, usual_pool), pool_bytes / row_bytes),
                   2 * k, smallest_pool});
}

Index most_candidates(Index k) {
  return candidates_for(k) * std::min(1 + k / growth_divisor, most_at_once);
}

JobPointer<Fit> seed_plus_plus(const Dataset& data, Index k, SeedingState& state, Fit& rough,
                               Random random) {
  return std::make_unique<PlusPlus>(data, k, state, rough, random);
}

}  // namespace rowflock::k_means
