#include "kmeans/minibatch.hpp"

#include <numeric>

#include "kmeans/cluster_sums.hpp"
#include "kmeans/lloyd.hpp"
#include "points/intake.hpp"

namespace rowflock::clustering {
namespace {

Dataset draw_batch(const Dataset& data, Index size, Random random) {
  const std::vector<Local> rows = stratified_rows(data.comm(), data.rows().size(), size, random);
  Buffer<double> weights;
  for (std::size_t i = 0; data.is_weighted() && i < rows.size(); ++i)
    weights.push_back(data.weight(rows[i]));
  return data.subset(rows, std::move(weights));
}

/// Whether the last few losses are, on the whole, no lower than the few before them.
bool has_levelled(std::span<const double> curve) {
  constexpr std::size_t window = 6;
  if (curve.size() < 2 * window) return false;
  const double recent = std::accumulate(curve.end() - window, curve.end(), 0.0);
  return recent >= 0.999 * std::accumulate(curve.end() - 2 * window, curve.end() - window, 0.0);
}

}  // namespace

Fit minibatch(const Dataset& data, Centers centers, int max_passes, Random random,
              Journal* journal) {
  // Old batches were assigned to worse centres, so they count for less and less.
  constexpr double memory = 0.85;
  const Index batch_size = std::min(std::max<Index>(2048, 16 * centers.rows), data.total_rows());
  const Index max_steps = max_passes * ceil_div(data.total_rows(), batch_size);
  std::vector<double> seen(centers.rows, 0.0);
  std::vector<double> curve;
  int steps = 0;
  const Kept kept(journal, "minibatch",
                  [&](Archive& archive) { archive.shared(centers, seen, curve, steps); });
  while (steps < max_steps && !has_levelled(curve)) {
    const Dataset batch = draw_batch(data, batch_size, random.stream(steps++));
    if (batch.total_weight() == 0) continue;
    Fit step = assign_nearest(batch, centers);
    curve.push_back(step.inertia * data.total_weight() / batch.total_weight());
    data.comm().report({"stepping", -1, "loss", curve.back()});
    ClusterSums sums(batch, centers.rows);
    sums.apply(step.labels);
    sums.allreduce();
    sums.update(step.centers);
    // The batch's gradient for a centre is 2·mass·(centre − mean); the step is 1/(2·seen).
    for (Index c = 0; c < centers.rows; ++c) {
      if (step.masses[c] == 0) continue;
      seen[c] = memory * seen[c] + step.masses[c];
      const double rate = step.masses[c] / seen[c];
      for (Index j = 0; j < centers.cols; ++j)
        centers(c, j) += rate * (step.centers(c, j) - centers(c, j));
      data.project(centers.row(c));
    }
    safe_point(journal);
  }
  Fit fit = conclude(data, std::move(centers));
  fit.iterations = steps;
  fit.converged = has_levelled(curve);
  fit.loss_curve = std::move(curve);
  return fit;
}

}  // namespace rowflock::clustering
