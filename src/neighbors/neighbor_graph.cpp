#include "neighbors/affinity.hpp"
#include "neighbors/search.hpp"
#include "points/intake.hpp"
#include "rowflock/graph.hpp"

namespace rowflock {

NeighborGraph neighbor_graph(MPI_Comm caller, PointsView points, const NeighborOptions& options) {
  using namespace neighbors;
  Stopwatch watch;
  const Comm comm(caller);
  const Partition layout = check_points(comm, points);
  const Index n = layout.total();
  if (n < 2) refuse("a graph needs at least 2 points, and there is 1");
  if (options.n_neighbors < 1)
    refuse("the number of neighbours must be at least 1, not {}", options.n_neighbors);
  Points directions;
  if (options.metric == Metric::cosine) points = directions = unit_rows(comm, points);

  const Index count = std::min<Index>(options.n_neighbors, n - 1);
  const Buffer<Index> rows = kernels::rows_from(layout.of(comm.rank()).begin, points.rows);
  const bool low_dim = points.dim <= tree_dim_limit;
  const bool exact_is_quick = low_dim || static_cast<double>(n) * n * (points.dim + 16) < 1e11;
  NeighborGraph result;
  Matrix<Neighbor> nearest;
  if (options.search == Search::approximate ||
      (options.search == Search::automatic && !exact_is_quick)) {
    Approximation found = cell_search(comm, {points, rows}, count, Random(options.seed));
    nearest = std::move(found.nearest);
    result.recall = found.recall;
  } else {
    nearest = (low_dim ? tree_search : ring_search)(comm, {points, rows}, count);
  }
  result.neighbors = Matrix<Index>(nearest.rows, nearest.cols);
  std::ranges::transform(nearest.values, result.neighbors.values.begin(), &Neighbor::row);
  watch.lap("neighbors");
  result.graph =
      weigh_neighbors(comm, nearest, result.neighbors.values, !result.recall, options.affinity);
  watch.lap("affinity");
  result.seconds = watch.phases();
  return result;
}

}  // namespace rowflock
