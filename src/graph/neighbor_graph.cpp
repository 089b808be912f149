#include "graph/affinity.hpp"
#include "graph/ring_search.hpp"
#include "points/intake.hpp"
#include "rowflock/graph.hpp"

namespace rowflock {

NeighborGraph neighbor_graph(MPI_Comm caller, PointsView points, const NeighborOptions& options) {
  Stopwatch watch;
  const Comm comm(caller);
  const Index n = check_points(comm, points).total();
  if (n < 2) refuse("a graph needs at least 2 points, and there is 1");
  if (options.n_neighbors < 1) {
    refuse("the number of neighbours must be at least 1, not {}", options.n_neighbors);
  }
  Points directions;
  if (options.metric == Metric::cosine) points = directions = unit_rows(comm, points);

  const auto nearest = ring_search(comm, points, std::min<Index>(options.n_neighbors, n - 1));
  NeighborGraph result;
  result.neighbors = Matrix<Index>(nearest.rows, nearest.cols);
  std::ranges::transform(nearest.values, result.neighbors.values.begin(), &kernels::Neighbor::row);
  watch.lap("neighbors");
  result.graph = weigh_neighbors(comm, nearest, options.affinity);
  watch.lap("affinity");
  result.seconds = watch.phases();
  return result;
}

}  // namespace rowflock
