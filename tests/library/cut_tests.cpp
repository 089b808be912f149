#include <cmath>

#include "support.hpp"

namespace rowflock::test {

BOOST_AUTO_TEST_SUITE(cut_tests)

namespace {

double plain_cut(const Matrix<double>& w, const std::function<bool(Index)>& side) {
  double cut = 0;
  for (Index i = 0; i < w.rows; ++i) {
    for (Index j = 0; j < i; ++j) cut += side(i) != side(j) ? w(i, j) : 0;
  }
  return cut;
}

Graph with_vertex_weights(const Matrix<double>& w, const std::vector<double>& weights) {
  Graph graph = share_of_graph(w);
  graph.vertex_weights.assign(weights.begin() + share(w.rows).begin,
                              weights.begin() + share(w.rows).end);
  return graph;
}

}  // namespace

BOOST_AUTO_TEST_CASE(the_sweep_takes_the_best_ratio_along_the_vector) {
  for (Index trial = 0; trial < 6; ++trial) {
    const Matrix<double> w = random_graph(40, 0.04, Random(trial));
    const BisectResult result = bisect(MPI_COMM_WORLD, share_of_graph(w), {.split = Split::sweep});
    const Buffer<double> vector = gathered(result.fiedler);
    double best = INFINITY;
    for (const double threshold : vector) {
      const auto above = static_cast<double>(
          std::ranges::count_if(vector, [&](double x) { return x > threshold; }));
      if (above > 0)
        best = std::min(best, plain_cut(w, [&](Index v) { return vector[v] > threshold; }) /
                                  (above * (40 - above)));
    }
    CHECK_CLOSE(result.cut_weight / (result.sizes[0] * result.sizes[1]), best, 1e-9);
  }
}

BOOST_AUTO_TEST_CASE(refined_cuts_are_balanced_true_and_no_worse) {
  for (Index trial = 0; trial < 16; ++trial) {
    const Index n = 20 + Random(trial).below(-1, 400);
    Matrix<double> w = random_graph(n, 2.0 / n, Random(trial));
    for (Index e = 0; trial % 4 == 3 && e < n * n; ++e)
      w.values[e] *= (e / n < 7) == (e % n < 7) ? 1 : 0;
    std::vector<double> weights(n, 1);
    for (Index v = 0; trial % 2 == 1 && v < n; ++v) weights[v] = v % 4;
    const double balance = trial % 3 * 0.03;
    const BisectResult result =
        bisect(MPI_COMM_WORLD, with_vertex_weights(w, weights), {.balance = balance});
    const Buffer<Label> labels = gathered(result.labels);
    std::array<double, 2> loads{0, 0};
    for (Index v = 0; v < n; ++v) loads[labels[v]] += weights[v];
    BOOST_CHECK_LE(std::max(loads[0], loads[1]),
                   (1 + balance) * std::ceil((loads[0] + loads[1]) / 2));
    CHECK_CLOSE(result.cut_weight, plain_cut(w, [&](Index v) { return labels[v] == 0; }), 1e-9);
    if (trial % 2 == 0) BOOST_CHECK_LE(result.cut_weight, result.cut_before.value_or(0));
  }
}

BOOST_AUTO_TEST_CASE(small_graphs_nearly_always_get_the_optimum) {
  int reached = 0;
  for (Index trial = 0; trial < 30; ++trial) {
    const Index n = 2 + trial / 2;
    const Matrix<double> w = random_graph(n, 0.3, Random(trial));
    double best = INFINITY;
    for (unsigned split = 0; split < 1U << (n - 1); ++split) {
      if (std::max<Index>(std::popcount(split), n - std::popcount(split)) > ceil_div(n, 2))
        continue;
      best = std::min(best, plain_cut(w, [&](Index v) { return (split >> v & 1U) != 0; }));
    }
    const double cut = bisect(MPI_COMM_WORLD, share_of_graph(w), {.balance = 0.03}).cut_weight;
    BOOST_CHECK_GE(cut, best - 1e-9);
    reached += cut <= best + 1e-9 ? 1 : 0;
  }
  BOOST_TEST_MESSAGE("the optimum was reached on " << reached << " of 30 graphs");
  BOOST_CHECK_GE(reached, 29);
}

BOOST_AUTO_TEST_CASE(a_large_grid_is_cut_straight) {
  BOOST_CHECK_EQUAL(
      bisect(MPI_COMM_WORLD, make_grid(MPI_COMM_WORLD, 32'400, 180).graph, {.balance = 0.03})
          .cut_weight,
      180);
}

BOOST_AUTO_TEST_CASE(an_impossible_balance_is_refused) {
  const Graph graph = with_vertex_weights(undirected(3, {{0, 1, 1}, {1, 2, 1}}), {1, 10, 1});
  check_refused([&] { bisect(MPI_COMM_WORLD, graph, {.balance = 0.03}); },
                {"no split was found", "10"});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace rowflock::test
