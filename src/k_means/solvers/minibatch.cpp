#include "k_means/solvers/minibatch.hpp"

#include <numeric>

#include "k_means/assignment/cluster_sums.hpp"
#include "k_means/assignment/nearest.hpp"
#include "k_means/seeding/coreset.hpp"
#include "k_means/seeding/seeding.hpp"
#include "k_means/solvers/lloyd.hpp"
#include "points/survey.hpp"

namespace rowflock::k_means {
namespace {

/// A batch has enough rows to keep the ranks busy, and to move most centres.
constexpr Index fewest_batch_rows = 2048;
constexpr Index batch_rows_per_center = 16;
/// Old batches were assigned to worse centres, so each step keeps only this much of their weight.
constexpr double memory = 0.85;
/// The loss is noisy, so it has levelled only if its mean over some steps has hardly fallen.
constexpr std::size_t window = 6;
constexpr double hardly_lower = 0.999;
/// About two starts in five find all of ten clusters that touch.
constexpr Index starts = 10;
constexpr int start_iterations = 4;

Dataset draw_batch(const Dataset& data, Index size, Random random) {
  const std::vector<Local> rows = stratified_rows(data.comm(), data.rows().size(), size, random);
  Buffer<double> weights;
  for (std::size_t i = 0; data.is_weighted() && i < rows.size(); ++i)
    weights.push_back(data.weight(rows[i]));
  return data.subset(rows, std::move(weights));
}

bool has_levelled(std::span<const double> curve) {
  if (curve.size() < 2 * window) return false;
  const double recent = std::accumulate(curve.end() - window, curve.end(), 0.0);
  return recent >=
         hardly_lower * std::accumulate(curve.end() - 2 * window, curve.end() - window, 0.0);
}

class Minibatch final : public Job<Fit> {
 public:
  Minibatch(const Dataset& data, Iterate& iterate, int max_passes, Random random)
      : data_(data),
        state_(iterate),
        batch_size_(
            std::min(std::max(fewest_batch_rows, batch_rows_per_center * iterate.centers.rows),
                     data.total_rows())),
        max_steps_(max_passes * ceil_div(data.total_rows(), batch_size_)),
        random_(random) {
    state_.recent_masses.resize(state_.centers.rows, 0.0);
  }

  std::optional<Fit> step() override {
    state_.converged = has_levelled(state_.loss_curve);
    if (state_.converged || state_.iterations >= max_steps_)
      return conclude(data_, std::move(state_));
    const Dataset batch = draw_batch(data_, batch_size_, random_.stream(state_.iterations++));
    if (batch.total_weight() == 0) return {};
    Fit nearest = assign_nearest(batch, std::move(state_.centers));
    state_.centers = std::move(nearest.centers);
    state_.loss_curve.push_back(nearest.inertia * data_.total_weight() / batch.total_weight());
    std::vector<Label> drawn;
    for (Label c = 0; c < state_.centers.rows; ++c) {
      if (nearest.masses[c] == 0) continue;
      state_.recent_masses[c] = memory * state_.recent_masses[c] + nearest.masses[c];
      drawn.push_back(c);
    }
    // The batch's gradient for a centre is 2·mass·(centre − mean); the step is 1/(2·recent mass).
    RowSums(batch).update_centers(
        joining(nearest.labels), {}, drawn, state_.centers,
        [&](Label c, double mass, std::span<double> mean, std::span<double> center) {
          if (!data_.project(mean)) return;
          const double rate = mass / state_.recent_masses[c];
          for (std::size_t j = 0; j < center.size(); ++j) center[j] += rate * (mean[j] - center[j]);
          data_.project(center);
        });
    return {};
  }

 private:
  const Dataset& data_;
  Iterate& state_;
  Index batch_size_;
  Index max_steps_;
  Random random_;
};

}  // namespace

JobPointer<Fit> minibatch(const Dataset& data, Iterate& iterate, int max_passes, Random random) {
  return std::make_unique<Minibatch>(data, iterate, max_passes, random);
}

Centers best_of_starts(const Dataset& data, Index k, Random random) {
  const std::optional<Dataset> sample = smaller_sample(
      data, {}, std::max(fewest_batch_rows, batch_rows_per_center * k), random.stream(-1));
  const Dataset& batch = sample ? *sample : data;
  Fit best;
  for (Index start = 0; start < starts; ++start) {
    SeedingState seeding;
    Fit rough;
    Iterate iterate{
        run_to_end(seed_plus_plus(batch, k, seeding, rough, random.stream(start))).centers};
    Fit fit = run_to_end(lloyd(batch, iterate, {start_iterations, 0}));
    if (start == 0 || fit.inertia < best.inertia) best = std::move(fit);
  }
  return std::move(best.centers);
}

}  // namespace rowflock::k_means
