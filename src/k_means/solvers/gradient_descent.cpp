#include "k_means/solvers/gradient_descent.hpp"

#include <algorithm>
#include <cmath>

#include "comm/sums.hpp"
#include "k_means/seeding/coreset.hpp"
#include "k_means/seeding/seeding.hpp"
#include "k_means/solvers/best_start.hpp"
#include "k_means/solvers/lloyd.hpp"
#include "k_means/solvers/relaxed_loss.hpp"

namespace rowflock::k_means {
namespace {

/// T falls geometrically.
struct Schedule {
  /// In units of temperature_scale().
  double first_temperature;
  double last_temperature;
  int steps;
  /// Adds, for a while, noise on C and a price on crowded clusters, which draws spare centres to
  /// where they are needed. That suits clusters of similar size, and misleads on others.
  bool stirs;
};

constexpr Schedule hot{0.3, 0.01, 200, true};
constexpr Schedule cold{0.02, 0.002, 40, false};
constexpr Schedule hardening{0.005, 0.0001, 20, false};
/// Tried on a sample that shows each cluster, with a few steps at the last temperature.
constexpr std::array trial_schedules{hot, hot, cold, cold, cold, cold, cold, cold};
constexpr Index fewest_rows = 6000;
constexpr Index rows_per_center = 64;
constexpr int settling_steps = 10;

/// In units of 1/T. With the entropy's gradient T·log z, a step of ¾ takes z to
/// z^¼·exp(−¾·distance/T), which needs no logarithm.
constexpr double membership_step = 0.75;
/// Smaller shares become 0, which spares summing them.
constexpr double negligible_share = 0x1p-14;
constexpr double negligible_exponent = 16;
/// More would overshoot, since a plain step already lands on the weighted mean.
constexpr double momentum = 0.3;
/// Stirring ends in time for the centres to settle. Its noise is in units of √T.
constexpr double stirred_part = 0.8;
constexpr double stirring_noise = 0.3;
/// A price follows T·log(crowding) slowly enough not to swing, and fades quickly after the
/// stirring.
constexpr double price_rate = 0.5;
constexpr double price_memory = 0.92;
constexpr double price_decay = 0.8;
constexpr double least_crowding = 1e-3;
/// What is this many times the median is left out of the scale, which far rows would set otherwise.
constexpr double far = 400;

/// Scales positive numbers onto the simplex.
void store_on_simplex(std::span<double> point, std::span<float> out) {
  const double negligible = std::ranges::max(point) * negligible_share;
  double sum = 0;
  for (double& value : point) sum += value = value > negligible ? value : 0;
  constexpr double shifter = 0x1.8p52 * RelaxedLoss::share_unit;
  for (std::size_t c = 0; c < point.size(); ++c)
    out[c] = static_cast<float>((point[c] / sum + shifter) - shifter);
}

class Descent final : public Job<Fit> {
 public:
  Descent(const Dataset& data, Iterate& iterate, Schedule schedule, double scale, Stop stop,
          Random random)
      : data_(data),
        state_(iterate),
        k_(iterate.centers.rows),
        schedule_(schedule),
        scale_(scale),
        stop_(stop),
        random_(random),
        loss_(data, k_),
        point_(k_) {
    data.redistribute(state_.memberships);
    if (state_.iterations > 0) return;
    state_.velocity = Centers(k_, state_.centers.cols, 0.0);
    state_.prices.assign(k_, 0.0);
    data.comm().agree([&] { state_.memberships = Matrix<float>(data.rows().size(), k_); });
    for (Index row = 0; row < data.rows().size(); ++row) {
      for (Index c = 0; c < k_; ++c) point_[c] = random.uniform((data.mine().begin + row) * k_ + c);
      store_on_simplex(point_, state_.memberships.row(row));
    }
  }

  std::optional<Fit> step() override {
    if (state_.converged || state_.iterations >= stop_.max_iter)
      return conclude(data_, std::move(state_));
    const double progress =
        std::min(1.0, ratio(++state_.iterations, std::min(schedule_.steps, stop_.max_iter)));
    const double cooling = schedule_.last_temperature / schedule_.first_temperature;
    temperature_ = scale_ * schedule_.first_temperature * std::pow(cooling, progress);
    state_.loss_curve.push_back(loss_.evaluate(
        state_.memberships, state_.centers,
        [&](Local row, std::span<const double> gradient) { step_memberships(row, gradient); }));
    const bool stirs = schedule_.stirs && progress < stirred_part;
    const double shift =
        step_centers(stirs ? stirring_noise : 0, random_.stream(-state_.iterations));
    step_prices(stirs);
    state_.converged = progress == 1 && shift <= stop_.tol * loss_.mean_variance();
    return {};
  }

 private:
  /// An exponentiated-gradient step, which keeps z on the simplex.
  void step_memberships(Local row, std::span<const double> gradient) {
    for (Index c = 0; c < k_; ++c)
      point_[c] = membership_step * (gradient[c] + state_.prices[c]) / temperature_;
    const double least = std::ranges::min(point_);
    for (Index c = 0; c < k_; ++c) {
      const double z = std::max<double>(state_.memberships(row, c), RelaxedLoss::share_unit);
      point_[c] = point_[c] - least < negligible_exponent
                      ? std::sqrt(std::sqrt(z)) * std::exp(least - point_[c])
                      : 0;
    }
    store_on_simplex(point_, state_.memberships.row(row));
  }

  /// A step with momentum, scaled by each centre's curvature. Returns ‖ΔC‖².
  double step_centers(double noise, Random random) {
    const Centers gradient = loss_.center_gradient(state_.centers);
    const std::vector<double> masses = loss_.masses();
    const double jitter = noise * std::sqrt(12 * temperature_ / state_.centers.cols);
    double shift = 0;
    for (Index c = 0; c < k_; ++c) {
      const std::vector<double> before(state_.centers.row(c).begin(), state_.centers.row(c).end());
      const double rate = masses[c] > 0 ? 1 / (2 * masses[c]) : 0;
      for (Index j = 0; j < state_.centers.cols; ++j) state_.centers(c, j) -= rate * gradient(c, j);
      // On the sphere that step lands well inside, where momentum would count many times over.
      data_.project(state_.centers.row(c));
      for (Index j = 0; j < state_.centers.cols; ++j) {
        state_.velocity(c, j) =
            momentum * state_.velocity(c, j) + (state_.centers(c, j) - before[j]);
        state_.centers(c, j) = before[j] + state_.velocity(c, j) +
                               jitter * (random.uniform(c * state_.centers.cols + j) - 0.5);
      }
      data_.project(state_.centers.row(c));
      shift += kernels::exact_distance(before, state_.centers.row(c));
    }
    return shift;
  }

  void step_prices(bool charged) {
    const std::vector<double> masses = loss_.masses();
    for (Index c = 0; c < k_; ++c) {
      const double crowding = std::max(masses[c] * k_ / data_.total_weight(), least_crowding);
      state_.prices[c] =
          charged ? price_memory * state_.prices[c] + price_rate * temperature_ * std::log(crowding)
                  : price_decay * state_.prices[c];
    }
  }

  const Dataset& data_;
  Iterate& state_;
  Index k_;
  Schedule schedule_;
  double scale_;
  Stop stop_;
  Random random_;
  RelaxedLoss loss_;
  double temperature_ = 0;
  std::vector<double> point_;
};

}  // namespace

double temperature_scale(const Dataset& data, const Centers& centers) {
  // Half of how much further a row is from the average centre than from its nearest.
  Buffer<double> gaps(data.rows().size());
  std::vector<double> kept;
  data.rows().for_each_distances(centers, [&](Local row, std::span<const double> squares) {
    kept.assign(squares.begin(), squares.end());
    std::ranges::nth_element(kept, kept.begin() + centers.rows / 2);
    std::erase_if(kept, [limit = far * kept[centers.rows / 2]](double s) { return s > limit; });
    gaps[row] = std::accumulate(kept.begin(), kept.end(), 0.0) / std::ssize(kept) -
                std::ranges::min(squares);
    gaps[row] = std::max(gaps[row], 0.0);
  });
  Buffer<double> weights(gaps.size());
  for (Index row = 0; row < std::ssize(gaps); ++row) weights[row] = data.weight(row);
  const double limit = far * weighted_median(data.comm(), gaps, weights);
  for (Index row = 0; row < std::ssize(gaps); ++row)
    gaps[row] = gaps[row] > limit ? 0 : weights[row] * gaps[row];
  const double scale = sum_all(data.comm(), gaps) / data.total_weight() / 2;
  return scale > 0 ? scale : 1;
}

JobPointer<Fit> try_descents(const Dataset& data, Index k, Iterate& iterate, Trials& trials,
                             double scale, Stop stop, Random random) {
  Sample drawn =
      draw_sample(data, {}, std::max(fewest_rows, rows_per_center * k), random.stream(0));
  const auto descend = [=, &iterate](const Dataset& sample, Index start) {
    const Schedule schedule = trial_schedules[start];
    const Random draws = random.stream(start + 1);
    if (iterate.iterations == 0) iterate = {seed_randomly(sample, k, draws.stream(0))};
    const Stop on_schedule{std::min(stop.max_iter, schedule.steps + settling_steps), stop.tol};
    return std::make_unique<Descent>(sample, iterate, schedule, scale, on_schedule, draws);
  };
  return best_start(data.subset(drawn.rows, std::move(drawn.weights)), trial_schedules.size(),
                    iterate, trials, descend);
}

JobPointer<Fit> gradient_descent(const Dataset& data, Iterate& iterate, double scale, Stop stop,
                                 Random random) {
  return std::make_unique<Descent>(data, iterate, hardening, scale, stop, random.stream(-1));
}

}  // namespace rowflock::k_means
