#include <cmath>

#include "comm/sums.hpp"
#include "core/rows.hpp"
#include "k_means/assignment/cluster_sums.hpp"
#include "k_means/silhouette.hpp"
#include "points/blocks.hpp"
#include "score/labels.hpp"

namespace rowflock {
namespace {

double davies_bouldin(const Comm& comm, const k_means::Fit& fit) {
  const auto k = static_cast<Label>(fit.centers.rows);
  Buffer<double> distances = fit.costs;
  for (double& distance : distances) distance = std::sqrt(distance);
  std::vector<double> spreads = sum_by_label(comm, distances, fit.labels, k);
  for (Label c = 0; c < k; ++c) spreads[c] /= fit.masses[c];

  const Range mine = even_share(k, comm.rank(), comm.size());
  std::vector<double> worst(mine.size(), 0.0);
  std::vector<double> squares(k);
  for (Index a = mine.begin; a < mine.end; ++a) {
    kernels::active().distances_to_point(fit.centers, &fit.centers(a, 0), squares.data());
    for (Label b = 0; b < k; ++b) {
      if (squares[b] == 0) continue;
      double& ratio = worst[a - mine.begin];
      ratio = std::max(ratio, (spreads[a] + spreads[b]) / std::sqrt(squares[b]));
    }
  }
  return sum_all(comm, worst) / k;
}

}  // namespace

PointScores score_points(MPI_Comm caller, DataView points, std::span<const Index> labels,
                         const PointScoreOptions& options) {
  using namespace k_means;
  const Comm comm(caller);
  score::check_count(comm, labels, points.rows());
  if (const std::vector<Local> kept = score::labelled_rows(comm, labels);
      comm.any(kept.size() < labels.size())) {
    RowBuffer buffer;
    std::optional<DataView> rows;
    comm.agree([&] { rows = read_rows(points, kept, buffer); });
    return score_points(caller, *rows, take_rows(labels.data(), 1, kept).values, options);
  }
  const Dataset data = Dataset::of(comm, points, options.metric, {}, Upfront::nothing);
  if (options.sample_size < 2) refuse("the silhouette needs a sample of at least 2 rows");
  return checking_reads(comm, data.workspace(), [&] {
    auto [clusters, k] = score::compact(comm, labels);
    const Fit fit = fit_of_labels(data, std::move(clusters), k);
    return PointScores{fit.inertia,
                       silhouette(data, fit.labels, k, options.sample_size, Random(options.seed)),
                       davies_bouldin(comm, fit)};
  });
}

}  // namespace rowflock
