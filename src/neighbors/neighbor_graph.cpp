#include "neighbors/affinity.hpp"
#include "neighbors/copies.hpp"
#include "points/intake.hpp"
#include "rowflock/graph.hpp"

namespace rowflock {
namespace {

using namespace neighbors;

struct Found {
  Matrix<Neighbor> nearest;
  std::optional<double> recall;
};

Found search(const Comm& comm, PointsView points, const NeighborOptions& options) {
  const Index n = comm.sum(points.rows);
  const Index count = count_neighbors(options, n);
  const Buffer<Index> rows = kernels::rows_from(comm.sum_before(points.rows), points.rows);
  const bool low_dim = points.dim <= tree_dim_limit;
  const bool exact_is_quick = low_dim || static_cast<double>(n) * n * (points.dim + 16) < 1e11;
  if (options.search == Search::exact || (options.search == Search::automatic && exact_is_quick)) {
    return {(low_dim ? tree_search : ring_search)(comm, {points, rows}, count), std::nullopt};
  }
  Approximation found = cell_search(comm, {points, rows}, count, Random(options.seed));
  return {std::move(found.nearest), found.recall};
}

Matrix<Index> rows_of(const Matrix<Neighbor>& nearest) {
  Matrix<Index> rows(nearest.rows, nearest.cols);
  std::ranges::transform(nearest.values, rows.values.begin(), &Neighbor::row);
  return rows;
}

}  // namespace

NeighborGraph neighbor_graph(MPI_Comm caller, PointsView points, const NeighborOptions& options) {
  Stopwatch watch;
  const Comm comm(caller);
  check_points(comm, points);
  Points directions;
  if (options.metric == Metric::cosine) points = directions = unit_rows(comm, points);

  comm.report({"finding neighbours"});
  Found found = search(comm, points, options);
  NeighborGraph result;
  result.neighbors = rows_of(found.nearest);
  result.recall = found.recall;
  Buffer<Index> firsts = first_copies(comm, found.nearest);
  const bool crowded = copies_crowd(comm, found.nearest);
  Matrix<Index> different;
  if (crowded) {
    found.nearest = nearest_different(
        comm, points, firsts, [&](PointsView kept) { return search(comm, kept, options).nearest; });
    different = rows_of(found.nearest);
  }
  watch.lap("neighbors");
  comm.report({"building the graph"});
  result.graph =
      weigh_neighbors(comm, found.nearest, (crowded ? different : result.neighbors).values,
                      !crowded && !found.recall, options.affinity);
  if (comm.any(firsts != kernels::rows_from(comm.sum_before(points.rows), points.rows))) {
    result.graph.first_copies = std::move(firsts);
  }
  watch.lap("affinity");
  result.seconds = watch.phases();
  return result;
}

}  // namespace rowflock
