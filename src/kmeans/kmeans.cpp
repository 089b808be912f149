#include "rowflock/kmeans.hpp"

#include "comm/sums.hpp"
#include "kmeans/silhouette.hpp"
#include "kmeans/solve.hpp"
#include "storage/checksum.hpp"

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

/// Those of unit length keep their bits, so that a fit's own centres give its own labels.
Centers directions(const Dataset& data, Centers centers) {
  const std::vector<double> origin(centers.cols, 0.0);
  for (Index c = 0; c < centers.rows; ++c) {
    const bool is_unit = std::abs(kernels::exact_distance(centers.row(c), origin) - 1) < 1e-12;
    if (!is_unit && !data.project(centers.row(c)))
      refuse("centre {} is zero, and has no direction for the cosine metric", c);
  }
  return centers;
}

/// All that decides the result.
std::string facts(const Comm& comm, DataView points, const KMeansOptions& options,
                  const std::string& k) {
  const auto centers = options.initial_centers.value_or(Centers()).values;
  const std::string init =
      options.initial_centers
          ? fmt::format("centres with the checksum {:08x}", checksum(as_bytes(std::span(centers))))
      : options.init == Seeding::random ? "random"
                                        : "kmeans++";
  const std::string data = fingerprint(comm, points);
  return fmt::format(
      "-k {}\n--solver {}\n--metric {}\n--min-size {}\n--max-size {}\n--init {}\n--n-init {}\n"
      "--max-iter {}\n--tol {}\n{}\n--seed {}\ndata of {}\n--weights with the checksum {:08x}",
      k, std::array{"als", "gd", "minibatch"}[static_cast<int>(options.solver)],
      options.metric == Metric::cosine ? "cosine" : "euclidean", options.min_size.value_or(1),
      options.max_size.value_or(0), init, options.n_init, options.max_iter, options.tol,
      options.refine ? "refinement" : "--no-refine", options.seed, data,
      checksum(comm, as_bytes(options.weights)));
}

}  // namespace

KMeansResult kmeans(MPI_Comm caller, DataView points, const KMeansOptions& options) {
  Stopwatch watch;
  const Comm comm(caller);
  const Dataset data = Dataset::of(comm, points, options.metric, options.weights);
  const auto identity = identify(Checkpoints::journal(options.checkpoints), "k-means", [&] {
    return facts(comm, points, options, std::to_string(options.n_clusters));
  });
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
  Journal* const journal = Checkpoints::journal(options.checkpoints);
  const std::string range = fmt::format("{}:{}", options.n_clusters, most);
  const auto identity =
      identify(journal, "k-means", [&] { return facts(comm, points, options, range); });
  watch.lap("prepare");

  std::vector<KMeansChoice::Trial> trials;
  Fit best;
  double best_score = -2;
  const Kept kept(journal, "trials", [&](Archive& archive) {
    archive.shared(options.n_clusters, trials, best_score);
    keep(archive, best, data);
  });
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
  Fit fit = assign_nearest(data, data.spherical() ? directions(data, centers) : centers);
  watch.lap("assign");
  return result_of(data, std::move(fit), watch);
}

}  // namespace rowflock
