#include "k_means/solvers/minibatch.hpp"

#include <numeric>

#include "k_means/assignment/cluster_sums.hpp"
#include "k_means/solvers/lloyd.hpp"
#include "points/intake.hpp"

namespace rowflock::k_means {
namespace {

/// A batch has enough rows to keep the ranks busy, and to move most centres.
constexpr Index fewest_rows = 2048;
constexpr Index rows_per_center = 16;
/// Old batches were assigned to worse centres, so each step keeps only this much of their weight.
constexpr double memory = 0.85;
/// The loss is noisy, so it has levelled only if its mean over some steps has hardly fallen.
constexpr std::size_t window = 6;
constexpr double hardly_lower = 0.999;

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
        batch_size_(std::min(std::max(fewest_rows, rows_per_center * iterate.centers.rows),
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
    Centers& centers = state_.centers;
    Fit means = assign_nearest(batch, centers);
    state_.loss_curve.push_back(means.inertia * data_.total_weight() / batch.total_weight());
    ClusterSums sums(batch, centers.rows);
    sums.apply(means.labels);
    sums.allreduce();
    sums.update(means.centers);
    // The batch's gradient for a centre is 2·mass·(centre − mean); the step is 1/(2·recent mass).
    for (Index c = 0; c < centers.rows; ++c) {
      if (means.masses[c] == 0) continue;
      state_.recent_masses[c] = memory * state_.recent_masses[c] + means.masses[c];
      const double rate = means.masses[c] / state_.recent_masses[c];
      for (Index j = 0; j < centers.cols; ++j)
        centers(c, j) += rate * (means.centers(c, j) - centers(c, j));
      data_.project(centers.row(c));
    }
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

}  // namespace rowflock::k_means
