#include "rowflock/kmeans.hpp"

#include "comm/sums.hpp"
#include "jobs/driver.hpp"
#include "jobs/footprint.hpp"
#include "k_means/options.hpp"

namespace rowflock {
namespace {

using namespace k_means;

/// A centre that was scaled to unit length is this near to it.
constexpr double unit_rounding = 1e-12;

KMeansResult result_of(const Dataset& data, Fit fit, const Timings& seconds) {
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
          .seconds = seconds};
}

/// Those of unit length keep their bits, so that a fit's own centres give its own labels.
Centers directions(const Dataset& data, Centers centers) {
  const std::vector<double> origin(centers.cols, 0.0);
  for (Index c = 0; c < centers.rows; ++c) {
    const bool is_unit =
        std::abs(kernels::exact_distance(centers.row(c), origin) - 1) < unit_rounding;
    if (!is_unit && !data.project(centers.row(c)))
      refuse("centre {} is zero, and has no direction for the cosine metric", c);
  }
  return centers;
}

/// kmeans(), or with `most_k`, choose_k().
KMeansChoice run(MPI_Comm caller, DataView points, const KMeansOptions& options,
                 std::optional<Label> most_k) {
  jobs::Driver driver(caller, options.checkpoints);
  const Dataset data = Dataset::of(driver.comm(), points, options.metric, options.weights);
  if (options.solver == Solver::gradient_descent) {
    const auto k = static_cast<Label>(
        std::clamp<Index>(most_k.value_or(options.n_clusters), 0, data.total_rows()));
    MemoryBudget(driver.comm())
        .check("the relaxed Z of gradient descent",
               jobs::kmeans_footprint(options, k).per_row * static_cast<double>(data.total_rows()));
  }
  State state;
  Fit best = driver.run(jobs::identify(caller, points, options, most_k), state,
                        [&] { return fit(data, options, state, most_k); });
  return {result_of(data, std::move(best), driver.seconds()), std::move(state.scores)};
}

}  // namespace

KMeansResult kmeans(MPI_Comm comm, DataView points, const KMeansOptions& options) {
  return run(comm, points, options, {}).best;
}

KMeansChoice choose_k(MPI_Comm comm, DataView points, const KMeansOptions& options, Label most) {
  return run(comm, points, options, most);
}

KMeansResult predict(MPI_Comm caller, DataView points, const Matrix<double>& centers,
                     Metric metric) {
  Stopwatch watch;
  const Comm comm(caller);
  const Dataset data = Dataset::of(comm, points, metric);
  check_centers(data, centers);
  watch.lap("prepare");
  comm.report({"assigning"});
  Fit fit = assign_nearest(data, data.spherical() ? directions(data, centers) : centers);
  watch.lap("assign");
  return result_of(data, std::move(fit), watch.phases());
}

}  // namespace rowflock
