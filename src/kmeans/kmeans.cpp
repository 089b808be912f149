#include "rowflock/kmeans.hpp"

#include "comm/sums.hpp"
#include "kmeans/silhouette.hpp"
#include "kmeans/solve.hpp"

namespace rowflock {
namespace {

using namespace clustering;

KMeansResult result_of(const Dataset& data, Fit fit, const Stopwatch& watch) {
  std::vector<Index> sizes(fit.masses.begin(), fit.masses.end());
  if (data.comm().any(data.is_weighted())) {
    sizes = count_by_label(data.comm(), fit.labels, static_cast<Label>(fit.centers.rows));
  }
  if (!fit.loss_curve.empty()) fit.loss_curve.push_back(fit.inertia);
  return {.labels = std::move(fit.labels),
          .memberships = std::move(fit.memberships),
          .centers = std::move(fit.centers),
          .sizes = std::move(sizes),
          .inertia = fit.inertia,
          .iterations = fit.iterations,
          .converged = fit.converged,
          .loss_curve = std::move(fit.loss_curve),
          .seconds = watch.phases()};
}

}  // namespace

KMeansResult kmeans(MPI_Comm caller, DataView points, const KMeansOptions& options) {
  Stopwatch watch;
  const Comm comm(caller);
  const Dataset data = Dataset::of(comm, points, options.metric, options.weights);
  watch.lap("prepare");
  return result_of(data, solve(data, options, watch), watch);
}

KMeansChoice choose_k(MPI_Comm caller, DataView points, KMeansOptions options, Label most) {
  constexpr Index sample_size = 5000;
  Stopwatch watch;
  const Comm comm(caller);
  if (options.n_clusters < 2 || most < options.n_clusters) {
    refuse("a range of k must ascend from 2 or more, unlike {}:{}", options.n_clusters, most);
  }
  if (options.initial_centers) refuse("a range of k cannot start from the centres of --init");
  const Dataset data = Dataset::of(comm, points, options.metric, options.weights);
  if (most > data.total_rows()) refuse("k = {} exceeds the {} rows", most, data.total_rows());
  watch.lap("prepare");

  std::vector<KMeansChoice::Trial> trials;
  Fit best;
  double best_score = -2;
  for (Label& k = options.n_clusters; k <= most; ++k) {
    Fit fit = solve(data, options, watch);
    const double score = silhouette(data, fit.labels, k, std::max<Index>(sample_size, 8 * most),
                                    Random(options.seed));
    watch.lap("silhouette");
    trials.push_back({k, fit.inertia, score});
    if (score > best_score) std::tie(best, best_score) = std::pair(std::move(fit), score);
  }
  return {result_of(data, std::move(best), watch), std::move(trials)};
}

KMeansResult predict(MPI_Comm caller, DataView points, const Matrix<double>& centers,
                     Metric metric) {
  Stopwatch watch;
  const Comm comm(caller);
  const Dataset data = Dataset::of(comm, points, metric);
  check_centers(data, centers);
  watch.lap("prepare");
  comm.report({"assigning"});
  Fit fit = assign_nearest(data, centers);
  watch.lap("assign");
  return result_of(data, std::move(fit), watch);
}

}  // namespace rowflock
