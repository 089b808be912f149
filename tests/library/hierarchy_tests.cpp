// The graph hierarchy, and the multigrid that builds on it.

#include "graph/hierarchy.hpp"

#include <cmath>

#include "eigen/multigrid.hpp"
#include "support.hpp"

namespace rowflock::test {

BOOST_AUTO_TEST_SUITE(hierarchy_tests)

namespace {

Graph shuffled_grid(Index length, Index width) {
  std::vector<Edge> edges;
  add_grid(edges, 0, length, width);
  const Buffer<Local> number = Random(0).permutation(length * width);
  for (Edge& e : edges)
    e = {number[e.from], number[e.to], 1 + 0.25 * static_cast<double>(e.from % 3)};
  return graph_of(length * width, edges);
}

/// xᵀ(D − W)x, edge by edge.
double energy(const LocalGraph& graph, const Buffer<double>& own) {
  const Buffer<double> x = graph.halo.extended(own);
  double sum = 0;
  for (Index v = 0; v < graph.rows(); ++v)
    graph.for_each_edge(
        v, [&](Local u, double weight) { sum += weight * std::pow(x[v] - x[u], 2) / 2; });
  return graph.comm().sum(sum);
}

Buffer<double> random_vector(const LocalGraph& graph) {
  Buffer<double> x(graph.rows());
  for (Index v = 0; v < graph.rows(); ++v) x[v] = Random(1).normal(graph.halo.global(v));
  return x;
}

}  // namespace

BOOST_AUTO_TEST_CASE(the_order_keeps_the_graph_and_shortens_its_edges) {
  const Comm comm(MPI_COMM_WORLD);
  const LocalGraph given = LocalGraph::checked(comm, shuffled_grid(300, 200));
  const Buffer<double> x = random_vector(given);
  Hierarchy hierarchy(given);
  BOOST_CHECK(hierarchy.reorder());
  const LocalGraph& graph = hierarchy.graph();
  CHECK_CLOSE(energy(graph, hierarchy.to_ordered(x)), energy(given, x), 1e-9);
  BOOST_CHECK(hierarchy.to_given(hierarchy.to_ordered(x)) == x);
  Index far = 0;
  for (Index v = 0; v < graph.rows(); ++v)
    graph.for_each_edge(v,
                        [&](Local u, double /*weight*/) { far += std::abs(u - v) > 8000 ? 1 : 0; });
  // At random it would be three quarters.
  BOOST_CHECK_LT(20 * comm.sum(far), graph.total_entries());
  hierarchy.restore_order();
  CHECK_CLOSE(energy(graph, x), energy(given, x), 1e-9);
}

BOOST_AUTO_TEST_CASE(each_level_is_the_galerkin_product_of_the_one_before) {
  const Comm comm(MPI_COMM_WORLD);
  Hierarchy hierarchy(LocalGraph::checked(comm, shuffled_grid(120, 100)));
  hierarchy.reorder();
  hierarchy.coarsen_to(50);
  BOOST_CHECK_LE(hierarchy.coarsest().total_rows(), 50);
  Buffer<double> members(hierarchy.graph().rows(), 1.0);
  for (Index number = 1; number < hierarchy.depth(); ++number) {
    const Hierarchy::Level& level = hierarchy.level(number);
    const LocalGraph& finer = hierarchy.level(number - 1).graph;
    Buffer<double> x = random_vector(level.graph);
    const double coarse_energy = energy(level.graph, x);
    Buffer<double> spread(finer.rows(), 0.0);
    level.aggregates->add_down(x, 1, 1, spread);
    CHECK_CLOSE(coarse_energy, energy(finer, spread), 1e-9);
    level.aggregates->sum_up(Buffer<double>(members), 1, members);
    BOOST_CHECK_EQUAL(comm.sum(std::accumulate(members.begin(), members.end(), 0.0)), 12'000);
  }
}

BOOST_AUTO_TEST_CASE(a_smoothed_level_is_the_galerkin_product_of_its_interpolation) {
  const Comm comm(MPI_COMM_WORLD);
  Hierarchy hierarchy(LocalGraph::checked(comm, shuffled_grid(120, 100)));
  hierarchy.reorder();
  hierarchy.coarsen_to(100);
  const LocalGraph& graph = hierarchy.graph();
  const eigen::Interpolation interpolation(graph, *hierarchy.level(1).aggregates);
  const LocalGraph coarse = interpolation.coarse_graph(eigen::LaplacianRows(graph));
  Buffer<double> x = random_vector(coarse);
  const double coarse_energy = energy(coarse, x);
  Buffer<double> spread(graph.rows(), 0.0);
  interpolation.add_down(x, 1, spread.data());
  CHECK_CLOSE(coarse_energy, energy(graph, spread), 1e-9);
  // The way up is the transpose of the way down.
  Buffer<double> sums;
  interpolation.sum_up(spread.data(), 1, sums);
  CHECK_CLOSE(comm.sum(std::inner_product(sums.begin(), sums.end(), x.begin(), 0.0)),
              comm.sum(std::inner_product(spread.begin(), spread.end(), spread.begin(), 0.0)),
              1e-9);
}

BOOST_AUTO_TEST_CASE(a_cycle_shrinks_the_error_at_a_rate_that_does_not_depend_on_the_size) {
  const Comm comm(MPI_COMM_WORLD);
  for (const Index side : {50, 300}) {
    Hierarchy hierarchy(LocalGraph::checked(comm, shuffled_grid(side, side)));
    hierarchy.reorder();
    hierarchy.graph().sort_rows();
    const LocalGraph& graph = hierarchy.graph();
    eigen::LaplacianRows matrix(graph);
    eigen::Multigrid multigrid(matrix, 0, hierarchy, true);
    multigrid.build();
    Buffer<double> error = random_vector(graph);
    double rate = 0;
    for (int cycle = 0; cycle < 15; ++cycle) {
      const Buffer<double> x = graph.halo.extended(error);
      eigen::Strip residual(std::ssize(x), 1, 0.0);
      for (Index v = 0; v < graph.rows(); ++v)
        graph.for_each_edge(
            v, [&](Local u, double weight) { residual(v, 0) += weight * (x[v] - x[u]); });
      eigen::Strip correction;
      multigrid.apply(residual, correction);
      const double before = energy(graph, error);
      for (Index v = 0; v < graph.rows(); ++v) error[v] -= correction(v, 0);
      rate = std::sqrt(energy(graph, error) / before);
    }
    // Gauss-Seidel alone has a rate of about 1 − 10/side², which is 0.996 and 0.9999.
    BOOST_CHECK_LT(rate, 0.8);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace rowflock::test
