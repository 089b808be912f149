#include "k_means/solvers/gradient_descent.hpp"

#include <algorithm>
#include <cmath>

#include "comm/sharers.hpp"
#include "comm/sums.hpp"
#include "core/rows.hpp"
#include "k_means/assignment/cluster_sums.hpp"
#include "k_means/assignment/nearest.hpp"
#include "k_means/solvers/lloyd.hpp"
#include "k_means/solvers/relaxed_loss.hpp"
#include "points/survey.hpp"

namespace rowflock::k_means {
namespace {

/// A row lists up to so many centres, for so many steps. Those that are this many times as far as
/// its nearest, squared, will hardly come near by then.
constexpr Index list_length = 4;
constexpr int steps_per_list = 8;
constexpr double list_reach = 1.5;
/// T falls geometrically for so many steps. Its unit is the usual squared distance of a row from
/// its centre, in one column.
constexpr double first_temperature = 0.5;
constexpr Index rows_for_unit = 1024;
constexpr double last_temperature = 0.02;
constexpr int cooling_steps = 5;

/// In units of 1/T. With the entropy's gradient T·log z, a step of ¾ takes z to
/// z^¼·exp(−¾·distance/T), which needs no logarithm.
constexpr double membership_step = 0.75;
/// Smaller shares become 0, which spares summing them.
constexpr double negligible_share = 0x1p-14;
constexpr double negligible_exponent = 12;
/// More would overshoot, since a plain step already lands on the weighted mean.
constexpr double momentum = 0.3;

using Point = std::array<double, list_length>;

/// Scales positive numbers onto the simplex.
void store_on_simplex(Point point, std::span<float> out) {
  const double negligible = std::ranges::max(point) * negligible_share;
  double sum = 0;
  for (double& value : point) sum += value = value > negligible ? value : 0;
  constexpr double shifter = 0x1.8p52 * RelaxedLoss::share_unit;
  const double scale = 1 / sum;
  for (std::size_t j = 0; j < out.size(); ++j)
    out[j] = static_cast<float>((point[j] * scale + shifter) - shifter);
}

/// An exponentiated-gradient step, which keeps z on the simplex.
void step_shares(std::span<const double> gradient, double rate, std::span<float> shares) {
  const double least = std::ranges::min(gradient);
  const auto matters = [&](double entry) { return rate * (entry - least) < negligible_exponent; };
  if (std::ranges::count_if(gradient, matters) == 1) {
    for (std::size_t j = 0; j < shares.size(); ++j) shares[j] = gradient[j] == least ? 1 : 0;
    return;
  }
  Point point{};
  for (std::size_t j = 0; j < shares.size(); ++j) {
    if (matters(gradient[j]))
      point[j] = std::sqrt(std::sqrt(std::max<double>(shares[j], RelaxedLoss::share_unit))) *
                 (gradient[j] == least ? 1 : std::exp(rate * (least - gradient[j])));
  }
  store_on_simplex(point, shares);
}

/// The weighted median, on a sample, which far rows do not sway.
double usual_square(const Dataset& data, std::span<const double> squares) {
  std::vector<double> drawn;
  std::vector<double> weights;
  for (const Local row :
       stratified_rows(data.comm(), std::ssize(squares), rows_for_unit, Random(0))) {
    drawn.push_back(squares[row]);
    weights.push_back(data.weight(row));
  }
  return weighted_median(data.comm(), drawn, weights);
}

class Descent final : public Job<Fit> {
 public:
  Descent(const Dataset& data, Iterate& iterate, Stop stop, Random random)
      : data_(data),
        state_(iterate),
        stop_(stop),
        random_(random),
        sharers_(data.comm(), iterate.centers) {
    data.redistribute(state_.memberships);
    if (state_.velocity.rows == 0)
      state_.velocity =
          shared_matrix(data.comm(), state_.centers.rows, state_.centers.cols,
                        [](Index /*c*/, std::span<double> row) { std::ranges::fill(row, 0.0); });
    if (state_.shift_tolerance == 0) state_.shift_tolerance = stop.tol * mean_variance(data);
  }

  std::optional<Fit> step() override {
    if (has_stopped() && state_.memberships.clusters.cols > 0) {
      const Buffer<Label> guesses = take_columns(state_.memberships.clusters, {0, 1}).values;
      return conclude(data_, std::move(state_), guesses);
    }
    const Buffer<double> squares = list_centers();
    const double unit = usual_square(data_, squares) / static_cast<double>(state_.centers.cols);
    RelaxedLoss loss(data_, state_.memberships, state_.centers, squares);
    for (int step = 0; step < steps_per_list && !has_stopped(); ++step) {
      const double progress =
          std::min(1.0, ratio(++state_.iterations, std::min(cooling_steps, stop_.max_iter)));
      const double temperature =
          unit * first_temperature * std::pow(last_temperature / first_temperature, progress);
      const bool has_settled =
          descend(loss, temperature) <= state_.shift_tolerance && progress == 1;
      // Only fresh lists show that no row wants a centre beyond its own.
      state_.converged = has_settled && step == 0;
      if (has_settled) break;
    }
    return {};
  }

 private:
  bool has_stopped() const { return state_.converged || state_.iterations >= stop_.max_iter; }

  /// Gives Z entries for the nearest centres, with the shares that they had. Returns each row's
  /// squared distance to the first.
  Buffer<double> list_centers() {
    Nearest nearest =
        find_close(data_, state_.centers, std::min(list_length, state_.centers.rows), list_reach);
    const Memberships old = std::move(state_.memberships);
    Memberships& z = state_.memberships = {
        std::move(nearest.centers), Matrix<float>(nearest.squares.rows, nearest.squares.cols, 0)};
    for (Index row = 0; row < z.clusters.rows; ++row) {
      z.shares(row, 0) = 1;
      if (z.clusters.cols == 1 || z.clusters(row, 1) < 0) continue;
      Point point{};
      for (Index j = 0; j < z.clusters.cols && z.clusters(row, j) >= 0; ++j) {
        point[j] = old.clusters.cols == 0
                       ? random_.uniform((data_.mine().begin + row) * list_length + j)
                       : RelaxedLoss::share_unit;
        for (Index i = 0; i < old.clusters.cols; ++i)
          point[j] += old.clusters(row, i) == z.clusters(row, j) ? old.shares(row, i) : 0;
      }
      store_on_simplex(point, z.shares.row(row));
    }
    return take_columns(nearest.squares, {0, 1}).values;
  }

  /// One step of Z, and one of C with momentum, scaled by each centre's curvature. Returns ‖ΔC‖².
  double descend(RelaxedLoss& loss, double temperature) {
    Centers& centers = state_.centers;
    const double rate = membership_step / std::max(temperature, std::numeric_limits<double>::min());
    Buffer<double> shifts(centers.rows);
    sharers_.share(shifts);
    std::vector<double> before(centers.cols);
    sharers_.rewrite(state_.velocity, [&](Centers& velocity) {
      state_.loss_curve.push_back(loss.step(
          centers,
          [&](std::span<const double> gradient, std::span<float> shares) {
            step_shares(gradient, rate, shares);
          },
          [&](Label c, std::span<const double> gradient, double mass, std::span<double> center) {
            std::ranges::copy(center, before.begin());
            for (Index j = 0; mass > 0 && j < velocity.cols; ++j)
              center[j] -= gradient[j] / (2 * mass);
            // On the sphere that step lands well inside, where momentum would count many times
            // over.
            data_.project(center);
            for (Index j = 0; j < velocity.cols; ++j) {
              velocity(c, j) = momentum * velocity(c, j) + (center[j] - before[j]);
              center[j] = before[j] + velocity(c, j);
            }
            data_.project(center);
            shifts[c] = kernels::exact_distance(before, center);
          }));
    });
    return std::accumulate(shifts.begin(), shifts.end(), 0.0);
  }

  const Dataset& data_;
  Iterate& state_;
  Stop stop_;
  Random random_;
  Sharers sharers_;
};

}  // namespace

JobPointer<Fit> gradient_descent(const Dataset& data, Iterate& iterate, Stop stop, Random random) {
  return std::make_unique<Descent>(data, iterate, stop, random);
}

Matrix<float> dense_memberships(const Memberships& z, Index k) {
  // A checkpoint of format 1 holds all the columns.
  if (z.clusters.cols == 0) return z.shares;
  Matrix<float> all(z.clusters.rows, k, 0);
  for (Index e = 0; e < std::ssize(z.clusters.values); ++e) {
    if (z.clusters.values[e] >= 0)
      all(e / z.clusters.cols, z.clusters.values[e]) = z.shares.values[e];
  }
  return all;
}

}  // namespace rowflock::k_means
