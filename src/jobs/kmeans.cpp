#include "rowflock/kmeans.hpp"

#include "comm/sums.hpp"
#include "jobs/driver.hpp"
#include "jobs/footprint.hpp"
#include "k_means/assignment/nearest.hpp"
#include "k_means/options.hpp"
#include "k_means/solvers/gradient_descent.hpp"
#include "points/intake.hpp"

namespace rowflock {
namespace {

using namespace k_means;

Dataset dataset_for(const Comm& comm, DataView points, Metric metric,
                    std::span<const double> weights, Search search, Upfront upfront) {
  Dataset data = Dataset::of(comm, points, metric, weights, upfront);
  data.set_search(search);
  return data;
}

KMeansResult result_of(const Dataset& data, Fit fit, Nearest nearest) {
  const Comm& comm = data.comm();
  const auto k = static_cast<Label>(fit.centers.rows);
  KMeansResult result;
  if (data.search() == Search::approximate)
    result.recall = measure_recall(
        data, fit.centers,
        nearest.centers.cols > 0 ? nearest.centers : Matrix<Label>::of(fit.labels, 1));
  result.sizes = comm.any(data.is_weighted())
                     ? count_by_label(comm, fit.labels, k)
                     : std::vector<Index>(fit.masses.begin(), fit.masses.end());
  result.labels = std::move(fit.labels);
  result.centers = std::move(fit.centers);
  result.inertia = fit.inertia;
  result.iterations = fit.iterations;
  result.converged = fit.converged;
  result.by_hartigan = fit.by_hartigan;
  result.refinement_trials = fit.trials;
  result.loss_curve = std::move(fit.loss_curve);
  if (!result.loss_curve.empty()) result.loss_curve.push_back(fit.inertia);
  result.nearest = std::move(nearest.centers);
  result.distances = as_distances(std::move(nearest.squares),
                                  data.spherical() ? Metric::cosine : Metric::euclidean);
  return result;
}

/// kmeans(), or with `most_k`, choose_k().
KMeansChoice run(MPI_Comm caller, DataView points, const KMeansOptions& options,
                 std::optional<Label> most_k) {
  jobs::Driver driver(caller, options.checkpoints);
  const Dataset data =
      dataset_for(driver.comm(), points, options.metric, options.weights, options.search,
                  is_large(options.n_clusters, points.dim()) ? Upfront::nothing : Upfront::grid);
  const bool gives_memberships = options.solver == Solver::gradient_descent && options.memberships;
  if (gives_memberships) {
    const auto k = static_cast<Label>(
        std::clamp<Index>(most_k.value_or(options.n_clusters), 0, data.total_rows()));
    MemoryBudget(driver.comm())
        .check("the relaxed Z of gradient descent",
               jobs::kmeans_footprint(options, k).per_row * static_cast<double>(data.total_rows()));
  }
  State state;
  Fit best = driver.run(jobs::identify(caller, points, options, most_k), state,
                        [&] { return fit(data, options, state, most_k); });
  Nearest nearest;
  if (options.n_nearest > 0) {
    driver.comm().report({"assigning"});
    nearest = find_nearest(data, best.centers, options.n_nearest, best.labels);
    // A wider approximate search may find nearer centres.
    if (!options.min_size && !options.max_size && options.search == Search::approximate)
      take_first(data, nearest, best);
  }
  const Memberships z = std::move(best.memberships);
  KMeansResult result = result_of(data, std::move(best), std::move(nearest));
  if (gives_memberships)
    driver.comm().agree([&] { result.memberships = dense_memberships(z, result.centers.rows); });
  if (options.n_nearest > 0 || result.recall) driver.lap("assign");
  result.seconds = driver.seconds();
  return {std::move(result), std::move(state.scores)};
}

}  // namespace

KMeansResult kmeans(MPI_Comm comm, DataView points, const KMeansOptions& options) {
  return run(comm, points, options, {}).best;
}

KMeansChoice choose_k(MPI_Comm comm, DataView points, const KMeansOptions& options, Label most) {
  return run(comm, points, options, most);
}

KMeansResult predict(MPI_Comm caller, DataView points, const Matrix<double>& centers, Metric metric,
                     const PredictOptions& options) {
  Stopwatch watch;
  const Comm comm(caller);
  const bool searches = options.n_nearest > 0 || is_large(centers.rows, points.dim());
  const Dataset data = dataset_for(comm, points, metric, {}, options.search,
                                   searches ? Upfront::nothing : Upfront::grid);
  check_centers(data, centers);
  check_nearest(options.n_nearest, centers.rows);
  watch.lap("prepare");
  comm.report({"assigning"});
  Fit fit{usable_centers(data, centers)};
  Nearest nearest;
  if (options.n_nearest > 0) {
    nearest = find_nearest(data, fit.centers, options.n_nearest);
    take_first(data, nearest, fit);
  } else {
    fit = assign_nearest(data, std::move(fit.centers));
  }
  KMeansResult result = result_of(data, std::move(fit), std::move(nearest));
  watch.lap("assign");
  result.seconds = watch.phases();
  return result;
}

}  // namespace rowflock
