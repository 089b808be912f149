#include "kmeans/gradient_descent.hpp"

#include <algorithm>
#include <cmath>

#include "comm/memory.hpp"
#include "comm/sums.hpp"
#include "kmeans/coreset.hpp"
#include "kmeans/relaxed_loss.hpp"
#include "kmeans/seeding.hpp"

namespace rowflock::clustering {
namespace {

/// The descent is on F − T·entropy(Z), with T falling geometrically, so that rows are shared at
/// first and centres can slide past each other.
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

/// Half of how much further a row is from the average centre than from its nearest. For random
/// centres, that is about the temperature at which the first two clusters part. Both means leave
/// out what is far beyond the median, so that far rows do not set the scale for all others.
double temperature_scale(const Dataset& data, const Centers& centers) {
  constexpr double far = 400;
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

/// Scales positive numbers onto the simplex. Tiny shares become 0, which spares summing them.
void store_on_simplex(std::span<double> point, std::span<float> out) {
  const double negligible = std::ranges::max(point) * 0x1p-14;
  double sum = 0;
  for (double& value : point) sum += value = value > negligible ? value : 0;
  constexpr double shifter = 0x1.8p52 * RelaxedLoss::share_unit;
  for (std::size_t c = 0; c < point.size(); ++c)
    out[c] = static_cast<float>((point[c] / sum + shifter) - shifter);
}

class Descent {
 public:
  Descent(const Dataset& data, Centers centers, Random random)
      : data_(data),
        k_(centers.rows),
        random_(random),
        loss_(data, k_),
        centers_(std::move(centers)),
        velocity_(k_, centers_.cols, 0.0),
        prices_(k_, 0.0),
        point_(k_) {
    data.comm().agree([&] { memberships_ = Matrix<float>(data.rows().size(), k_); });
    for (Index row = 0; row < memberships_.rows; ++row) {
      for (Index c = 0; c < k_; ++c) point_[c] = random.uniform((data.mine().begin + row) * k_ + c);
      store_on_simplex(point_, memberships_.row(row));
    }
  }

  Fit run(Schedule schedule, double scale, Stop stop) && {
    const int steps = std::min(schedule.steps, stop.max_iter);
    const double cooling = schedule.last_temperature / schedule.first_temperature;
    std::vector<double> curve;
    bool converged = false;
    const Kept kept(stop.journal, "descent", [&](Archive& archive) {
      archive.shared(curve, converged, centers_, velocity_, prices_);
      archive.spread(memberships_, data_.rows().size());
    });
    for (Index step = std::ssize(curve); step < stop.max_iter && !converged; ++step) {
      const double progress = std::min(1.0, (step + 1.0) / steps);
      temperature_ = scale * schedule.first_temperature * std::pow(cooling, progress);
      curve.push_back(loss_.evaluate(
          memberships_, centers_,
          [&](Local row, std::span<const double> gradient) { step_memberships(row, gradient); }));
      data_.comm().report(
          {stop.is_main ? "descending" : "trying starts", progress, "loss", curve.back()});
      const bool stirs = schedule.stirs && progress < 0.8;
      const double shift = step_centers(stirs ? 0.3 : 0, random_.stream(-1 - step));
      step_prices(stirs);
      converged = progress == 1 && shift <= stop.tol * loss_.mean_variance();
      safe_point(stop.journal);
    }
    Fit fit = conclude(data_, std::move(centers_));
    fit.iterations = static_cast<int>(curve.size());
    fit.converged = converged;
    fit.loss_curve = std::move(curve);
    fit.memberships = std::move(memberships_);
    return fit;
  }

 private:
  /// An exponentiated-gradient step of size 0.75/T, which keeps z on the simplex. With the
  /// entropy's gradient T·log z, z·exp(−step·gradient) is z^¼·exp(−0.75·distance/T).
  void step_memberships(Local row, std::span<const double> gradient) {
    for (Index c = 0; c < k_; ++c) point_[c] = 0.75 * (gradient[c] + prices_[c]) / temperature_;
    const double least = std::ranges::min(point_);
    for (Index c = 0; c < k_; ++c) {
      const double z = std::max<double>(memberships_(row, c), RelaxedLoss::share_unit);
      point_[c] =
          point_[c] - least < 16 ? std::sqrt(std::sqrt(z)) * std::exp(least - point_[c]) : 0;
    }
    store_on_simplex(point_, memberships_.row(row));
  }

  /// A step with momentum, scaled by each centre's curvature. Returns ‖ΔC‖².
  double step_centers(double noise, Random random) {
    constexpr double momentum = 0.3;
    const Centers gradient = loss_.center_gradient(centers_);
    const std::vector<double> masses = loss_.masses();
    const double jitter = noise * std::sqrt(12 * temperature_ / centers_.cols);
    double shift = 0;
    for (Index c = 0; c < k_; ++c) {
      const std::vector<double> before(centers_.row(c).begin(), centers_.row(c).end());
      const double rate = masses[c] > 0 ? 1 / (2 * masses[c]) : 0;
      for (Index j = 0; j < centers_.cols; ++j) centers_(c, j) -= rate * gradient(c, j);
      // On the sphere that step lands well inside, where momentum would count many times over.
      data_.project(centers_.row(c));
      for (Index j = 0; j < centers_.cols; ++j) {
        velocity_(c, j) = momentum * velocity_(c, j) + (centers_(c, j) - before[j]);
        centers_(c, j) =
            before[j] + velocity_(c, j) + jitter * (random.uniform(c * centers_.cols + j) - 0.5);
      }
      data_.project(centers_.row(c));
      shift += kernels::exact_distance(before, centers_.row(c));
    }
    return shift;
  }

  void step_prices(bool charged) {
    const std::vector<double> masses = loss_.masses();
    for (Index c = 0; c < k_; ++c) {
      const double crowding = std::max(masses[c] * k_ / data_.total_weight(), 1e-3);
      prices_[c] =
          charged ? 0.92 * prices_[c] + 0.5 * temperature_ * std::log(crowding) : 0.8 * prices_[c];
    }
  }

  const Dataset& data_;
  Index k_;
  Random random_;
  RelaxedLoss loss_;
  Centers centers_;
  Centers velocity_;
  Matrix<float> memberships_;
  std::vector<double> prices_;
  double temperature_ = 0;
  std::vector<double> point_;
};

}  // namespace

Fit gradient_descent(const Dataset& data, Centers centers, Stop stop, bool explore, Random random) {
  const Index k = centers.rows;
  MemoryBudget(data.comm()).check("the relaxed Z of gradient descent", 4.0 * data.total_rows() * k);
  const double scale = temperature_scale(data, centers);
  Fit best;
  int start = 0;
  const Kept kept(stop.journal, "descents", [&](Archive& archive) {
    archive.shared(start, best.centers, best.inertia, best.loss_curve);
  });
  if (explore) {
    Sample drawn = draw_sample(data, nullptr, std::max<Index>(6000, 64 * k), random.stream(0));
    const Dataset sample = data.subset(drawn.rows, std::move(drawn.weights));
    constexpr std::array schedules{hot, hot, cold, cold, cold, cold, cold, cold};
    while (start < std::ssize(schedules)) {
      const Schedule schedule = schedules[start];
      const Random draws = random.stream(++start);
      const Stop on_schedule{std::min(stop.max_iter, schedule.steps + 10), stop.tol};
      Fit fit = Descent(sample, seed_randomly(sample, k, draws.stream(0)), draws)
                    .run(schedule, scale, on_schedule);
      if (start == 1 || fit.inertia < best.inertia) best = std::move(fit);
      safe_point(stop.journal);
    }
    centers = best.centers;
  }
  Fit fit = Descent(data, std::move(centers), random.stream(-1)).run(hardening, scale, stop);
  fit.loss_curve.insert(fit.loss_curve.begin(), best.loss_curve.begin(), best.loss_curve.end());
  return fit;
}

}  // namespace rowflock::clustering
