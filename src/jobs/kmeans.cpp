#include "rowflock/kmeans.hpp"

#include "comm/sums.hpp"
#include "core/rows.hpp"
#include "jobs/driver.hpp"
#include "jobs/workspace.hpp"
#include "k_means/assignment/nearest.hpp"
#include "k_means/assignment/one_pass.hpp"
#include "k_means/options.hpp"
#include "k_means/solvers/gradient_descent.hpp"
#include "points/directions.hpp"
#include "points/intake.hpp"

namespace rowflock {
namespace {

using namespace k_means;

Dataset dataset_for(const Comm& comm, DataView points, Metric metric,
                    std::span<const double> weights, Search search, Upfront upfront,
                    WorkspacePointer workspace) {
  Dataset data = Dataset::of(comm, points, metric, weights, upfront, std::move(workspace));
  data.set_search(search);
  return data;
}

KMeansResult result_of(const Comm& comm, Fit fit) {
  KMeansResult result;
  result.sizes = count_by_label(comm, fit.labels, static_cast<Label>(fit.centers.rows));
  result.labels = std::move(fit.labels);
  result.costs = std::move(fit.costs);
  result.centers = std::move(fit.centers);
  result.inertia = fit.inertia;
  result.iterations = fit.iterations;
  result.converged = fit.converged;
  result.by_hartigan = fit.by_hartigan;
  result.refinement_trials = fit.trials;
  result.loss_curve = std::move(fit.loss_curve);
  if (!result.loss_curve.empty()) result.loss_curve.push_back(fit.inertia);
  return result;
}

/// With what a search has found besides.
KMeansResult result_of(const Dataset& data, Fit fit, Nearest nearest) {
  KMeansResult result = result_of(data.comm(), std::move(fit));
  if (data.search() == Search::approximate)
    result.recall = measure_recall(
        data, result.centers,
        nearest.centers.cols > 0 ? nearest.centers : Matrix<Label>::of(result.labels, 1));
  result.nearest = std::move(nearest.centers);
  result.distances = as_distances(std::move(nearest.squares),
                                  data.spherical() ? Metric::cosine : Metric::euclidean);
  return result;
}

KMeansChoice fit_points(jobs::Driver& driver, const jobs::Identity& identity, DataView points,
                        const KMeansOptions& options, std::optional<Label> most_k,
                        const WorkspacePointer& workspace) {
  const Dataset data = dataset_for(
      driver.comm(), points, options.metric, options.weights, options.search,
      is_large(options.n_clusters, points.dim()) ? Upfront::nothing : Upfront::grid, workspace);
  const bool gives_memberships = options.solver == Solver::gradient_descent && options.memberships;
  State state;
  Fit best = driver.run(identity, state, [&] { return fit(data, options, state, most_k); });
  Nearest nearest;
  if (options.n_nearest > 0) {
    driver.comm().report({"assigning"});
    nearest = find_nearest(data, best.centers, options.n_nearest, best.labels);
    // A wider approximate search may find nearer centres, but must leave no cluster empty.
    if (!options.min_size && !options.max_size && options.search == Search::approximate &&
        std::ranges::min(data.masses(take_columns(nearest.centers, {0, 1}).values,
                                     static_cast<Label>(best.centers.rows))) > 0)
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

/// kmeans(), or with `most_k`, choose_k().
KMeansChoice run(MPI_Comm caller, DataView points, const KMeansOptions& options,
                 std::optional<Label> most_k) {
  jobs::Driver driver(caller, options.checkpoints);
  const Comm& comm = driver.comm();
  const auto rows = static_cast<double>(check_shape(comm, points).total());
  const Label k = most_k.value_or(options.n_clusters);
  const WorkspacePointer workspace = jobs::workspace_for(
      comm, points, jobs::kmeans_footprint(options, k, comm.any(!options.weights.empty())),
      jobs::sample_rows(rows, static_cast<double>(points.dim()), k), options.memory);
  driver.after_step = [&] { workspace->check(comm); };
  return checking_reads(comm, *workspace, [&] {
    return fit_points(driver, jobs::identify(caller, points, options, most_k), points, options,
                      most_k, workspace);
  });
}

KMeansResult label(const Comm& comm, DataView points, Centers centers, Metric metric,
                   const PredictOptions& options, const WorkspacePointer& workspace) {
  if (!points.is_sparse() && options.n_nearest == 0 && !is_large(centers.rows, points.dim())) {
    KMeansResult result = result_of(
        comm, label_in_one_pass(comm, points, metric, std::move(centers), options.needs_costs));
    if (options.search == Search::approximate) result.recall = 1;  // few centres are all searched
    return result;
  }
  const Dataset data =
      dataset_for(comm, points, metric, {}, options.search, Upfront::nothing, workspace);
  if (options.n_nearest == 0) return result_of(data, assign_nearest(data, std::move(centers)), {});
  Fit fit{std::move(centers)};
  Nearest nearest = find_nearest(data, fit.centers, options.n_nearest);
  take_first(data, nearest, fit);
  return result_of(data, std::move(fit), std::move(nearest));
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
  check_shape(comm, points);
  check_centers(centers, points.dim());
  check_nearest(options.n_nearest, centers.rows);
  Centers usable = usable_centers(comm, centers, metric);
  watch.lap("prepare");
  comm.report({"assigning"});
  const WorkspacePointer workspace = jobs::workspace_for(
      comm, points, jobs::predict_footprint(options, metric, centers.rows), 0, options.memory);
  KMeansResult result = checking_reads(comm, *workspace, [&] {
    return label(comm, points, std::move(usable), metric, options, workspace);
  });
  watch.lap("assign");
  result.seconds = watch.phases();
  return result;
}

}  // namespace rowflock
