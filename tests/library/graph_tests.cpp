#include <cmath>

#include "graph/assemble.hpp"
#include "graph/components.hpp"
#include "graph/renumbering.hpp"
#include "graph/symmetry.hpp"
#include "support.hpp"

namespace rowflock::test {

BOOST_AUTO_TEST_SUITE(graph_tests)

namespace {

Matrix<Index> plain_neighbors(const Matrix<double>& points, Index count) {
  Matrix<Index> nearest(points.rows, count);
  for (Index i = 0; i < points.rows; ++i) {
    std::vector<std::pair<double, Index>> others;
    for (Index j = 0; j < points.rows; ++j) {
      if (j != i) others.emplace_back(plain_distance(points.row(i), points.row(j)), j);
    }
    std::ranges::partial_sort(others, others.begin() + count);
    for (Index j = 0; j < count; ++j) nearest(i, j) = others[j].second;
  }
  return nearest;
}

Matrix<double> random_sparse_graph(Index n, Index n_edges, Random random) {
  std::vector<Edge> edges;
  for (Index e = 0; e < n_edges; ++e) {
    const Index from = random.below(2 * e, n);
    edges.push_back({from, (from + 1 + random.below(2 * e + 1, n - 1)) % n, 1.0 + e % 3});
  }
  return undirected(n, edges);
}

}  // namespace

BOOST_AUTO_TEST_CASE(neighbours_equal_brute_force) {
  for (const Index dim : {1, 2, 6, 40}) {
    for (const bool ties : {false, true}) {
      Matrix<double> points = blobs(700, dim, 4, 4);
      for (double& value : points.values) value = ties ? std::round(value) : value;
      points(5, 0) = 1e4;
      const NeighborGraph found = neighbor_graph(MPI_COMM_WORLD, share(points), {.n_neighbors = 7});
      const Matrix<Index> expected = plain_neighbors(points, 7);
      BOOST_CHECK(gathered(found.neighbors).values == expected.values);
      const Matrix<double> distances = gathered(found.distances);
      double worst = 0;
      for (Index e = 0; e < std::ssize(expected.values); ++e)
        worst = std::max(
            worst,
            std::abs(distances.values.at(e) -
                     std::sqrt(plain_distance(points.row(e / 7), points.row(expected.values[e])))));
      BOOST_CHECK_SMALL(worst, 1e-9);

      Matrix<double> listed(points.rows, points.rows, 0.0);
      for (Index i = 0; i < points.rows; ++i) {
        for (const Index j : expected.row(i)) listed(i, j) = listed(j, i) = 1;
      }
      const Matrix<double> w = gathered(found.graph);
      bool matches = true;
      for (Index i = 0; i < w.rows; ++i) {
        for (Index j = 0; j < w.rows; ++j) {
          matches =
              matches && w(i, j) == w(j, i) && w(i, j) <= 1 && std::ceil(w(i, j)) == listed(i, j);
        }
      }
      BOOST_CHECK(matches || (ties && dim <= 2));  // there, copies crowd the lists
    }
  }
}

BOOST_AUTO_TEST_CASE(many_equal_points_list_the_first_of_their_kind) {
  Matrix<double> points(3000, 2, 0.0);
  for (Index i = 0; i < 3000; ++i) points(i, 0) = i % 3;
  BOOST_CHECK(gathered(neighbor_graph(MPI_COMM_WORLD, share(points)).neighbors).values ==
              plain_neighbors(points, 10).values);
}

BOOST_AUTO_TEST_CASE(approximate_search_reports_its_recall_and_ignores_the_ranks) {
  // Enough columns are screened in bytes.
  for (const auto& [n, dim] : {std::pair<Index, Index>{12, 12}, {1500, 12}, {1500, 48}}) {
    const Matrix<double> points = blobs(n, dim, 10, 2);
    const NeighborOptions options{.search = Search::approximate};
    const NeighborGraph found = neighbor_graph(MPI_COMM_WORLD, share(points), options);
    const Matrix<Index> nearest = gathered(found.neighbors);
    BOOST_CHECK(nearest.values == neighbor_graph(MPI_COMM_SELF, points, options).neighbors.values);
    const Matrix<Index> expected = plain_neighbors(points, 10);
    double recall = 0;
    for (Index e = 0; e < 10 * n; ++e)
      recall += std::ranges::count(expected.row(e / 10), nearest.values[e]) / (10.0 * n);
    BOOST_CHECK_GT(recall, 0.98);
    const Matrix<double> distances = gathered(found.distances);
    double worst = 0;
    for (Index e = 0; e < 10 * n; ++e) {
      const double square = plain_distance(points.row(e / 10), points.row(nearest.values[e]));
      worst = std::max(worst, std::abs(distances.values[e] - std::sqrt(square)));
    }
    BOOST_CHECK_SMALL(worst, 1e-9);
    BOOST_CHECK_SMALL(found.recall.value_or(0) - recall, 0.01);
    BOOST_CHECK(is_tidy(Comm(MPI_COMM_WORLD), found.graph));
  }
}

BOOST_AUTO_TEST_CASE(lists_among_many_copies_equal_brute_force) {
  for (const Index dim : {3, 20}) {
    Matrix<double> points = blobs(600, dim, 3, 2);
    for (Index i = 0; i < points.rows; ++i) {
      if (i % 2 == 1) std::ranges::fill(points.row(i), i % 4 == 1 ? 0.0 : -0.0);
      if (i % 6 == 4) std::ranges::copy(points.row(i / 12 * 2), points.row(i).begin());
    }
    BOOST_CHECK(gathered(neighbor_graph(MPI_COMM_WORLD, share(points)).neighbors).values ==
                plain_neighbors(points, 10).values);
  }
}

BOOST_AUTO_TEST_CASE(cosine_ignores_lengths) {
  Matrix<double> points = blobs(200, 5, 3, 2);
  const NeighborOptions cosine{.n_neighbors = 4, .metric = Metric::cosine};
  const Matrix<Index> before = neighbor_graph(MPI_COMM_WORLD, share(points), cosine).neighbors;
  for (Index i = 0; i < 1000; ++i) points.values[i] *= 1 + i / 5 % 7;
  BOOST_CHECK(neighbor_graph(MPI_COMM_WORLD, share(points), cosine).neighbors.values ==
              before.values);
  std::ranges::fill(points.row(199), 0.0);
  check_refused([&] { neighbor_graph(MPI_COMM_WORLD, share(points), cosine); },
                {"row 199", "zero"});
}

BOOST_AUTO_TEST_CASE(components_equal_those_of_label_spreading) {
  const Comm comm(MPI_COMM_WORLD);
  for (Index trial = 0; trial < 12; ++trial) {
    const Matrix<double> w = random_sparse_graph(200, 25 * trial, Random(trial));
    Buffer<Index> roots = iota<Index>(200);
    for (bool changed = true; std::exchange(changed, false);) {
      for (Index e = 0; e < std::ssize(w.values); ++e) {
        if (w.values[e] == 0 || roots[e / 200] <= roots[e % 200]) continue;
        roots[e / 200] = roots[e % 200];
        changed = true;
      }
    }
    const LocalGraph graph = LocalGraph::checked(comm, share_of_graph(w));
    const Components found = find_components(graph, 3);
    BOOST_CHECK(gathered(found.roots) == roots);
    for (const auto [root, size] : found.largest)
      BOOST_CHECK_EQUAL(size, std::ranges::count(roots, root));
    const Buffer<Label> bins = gathered(pack_components(graph, found, 2));
    for (Index v = 0; v < 200; ++v) BOOST_CHECK_EQUAL(bins[v], bins[roots[v]]);
    if (found.largest[0].size < 10) BOOST_CHECK_LE(std::abs(std::ranges::count(bins, 0) - 100), 10);
  }
}

BOOST_AUTO_TEST_CASE(renumbering_keeps_the_graph_among_the_kept_vertices) {
  const Comm comm(MPI_COMM_WORLD);
  const Matrix<double> w = random_sparse_graph(90, 300, Random(0));
  const Buffer<Local> shuffled = Random(1).permutation(90);
  Buffer<Index> numbers;
  for (Index v = share(90).begin; v < share(90).end; ++v)
    numbers.push_back(std::max(shuffled[v] - 10, -1));
  const Renumbering renumbering(comm, numbers);
  const Matrix<double> result =
      gathered(renumbering.apply(LocalGraph::checked(comm, share_of_graph(w))).global());
  for (Index e = 0; e < std::ssize(w.values); ++e) {
    const Index from = shuffled[e / 90] - 10;
    const Index to = shuffled[e % 90] - 10;
    if (from >= 0 && to >= 0) BOOST_CHECK_EQUAL(result(from, to), w.values[e]);
  }
  const Buffer<Index> back = renumbering.backward(renumbering.forward(numbers), Index{-1});
  for (std::size_t v = 0; v < back.size(); ++v)
    BOOST_CHECK_EQUAL(back[v], std::max<Index>(numbers[v], -1));
}

BOOST_AUTO_TEST_CASE(generated_data_do_not_depend_on_the_ranks) {
  for (const auto make : {make_moons, make_circles}) {
    BOOST_CHECK(gathered(make(MPI_COMM_WORLD, {.n = 101}).points).values ==
                make(MPI_COMM_SELF, {.n = 101}).points.values);
  }
  const LabelledGraph blocks = make_block_model(MPI_COMM_WORLD, {.n = 900});
  const Buffer<Index> neighbors = gathered(blocks.graph.neighbors);
  BOOST_CHECK(neighbors == make_block_model(MPI_COMM_SELF, {.n = 900}).graph.neighbors);
  CHECK_CLOSE(static_cast<double>(neighbors.size()) / 900, 16, 5);
  BOOST_CHECK_EQUAL(gathered(make_grid(MPI_COMM_WORLD, 50).graph.neighbors).size(),
                    2 * (4 * 10 + 5 * 9));
}

BOOST_AUTO_TEST_CASE(distances_give_the_graph_that_their_points_give) {
  for (const Index copies : {1, 7}) {
    Buffer<Local> rows = iota(84);
    for (Local& row : rows) row /= static_cast<Local>(copies);
    const Matrix<double> points = take_rows(blobs(84, 3, 3, 4), rows);
    Matrix<double> distances(points.rows, points.rows);
    for (Index e = 0; e < std::ssize(distances.values); ++e)
      distances.values[e] =
          std::sqrt(plain_distance(points.row(e / points.rows), points.row(e % points.rows)));
    const auto expected = gathered(neighbor_graph(MPI_COMM_WORLD, share(points)).graph).values;
    const auto found = gathered(distance_graph(MPI_COMM_WORLD, share(distances))).values;
    for (std::size_t e = 0; e < found.size(); ++e) CHECK_CLOSE(found[e], expected[e], 1e-3);
  }
  const auto refuses = [](const Matrix<double>& distances,
                          std::initializer_list<std::string> parts) {
    check_refused([&] { distance_graph(MPI_COMM_WORLD, share(distances)); }, parts);
  };
  refuses(matrix(2, {0, 1, 1, 1}), {"(1, 1)", "`as = similarity`"});
  refuses(matrix(2, {0, -1, -1, 0}), {"(0, 1)", "no distance"});
  refuses(matrix(3, {0, 1, 2, 0, 0, 2, 0, 0, 0}), {"only the upper triangle"});
  refuses(matrix(3, {0, 1, 2, 1, 0, 2}), {"2 × 3"});
  const SparsePoints beyond = Comm(MPI_COMM_WORLD).is_root()
                                  ? SparsePoints{{0, 1, 2}, {1, 7}, {1, 1}, 2}
                                  : SparsePoints{{0}, {}, {}, 2};
  check_refused([&] { distance_graph(MPI_COMM_WORLD, beyond); }, {"columns must ascend"});
}

BOOST_AUTO_TEST_CASE(weights_follow_the_formulas_of_the_manual) {
  Matrix<double> points = blobs(70, 3, 3, 3);
  points(69, 0) += 500;
  std::vector<std::vector<double>> sorted(points.rows);
  const auto distance = [&](Index i, Index j) {
    return std::sqrt(plain_distance(points.row(i), points.row(j)));
  };
  double usual = 1;
  for (Index i = 0; i < points.rows; ++i) {
    for (Index j = 0; j < points.rows; ++j) sorted[i].push_back(distance(i, j));
    std::ranges::sort(sorted[i]);
    usual *= std::pow(sorted[i][7], 1.0 / 70);
  }
  for (const Affinity affinity : {Affinity::local, Affinity::gaussian, Affinity::binary}) {
    const Matrix<double> w =
        gathered(neighbor_graph(MPI_COMM_WORLD, share(points), {.affinity = affinity}).graph);
    for (Index i = 0; i < w.rows; ++i) {
      for (Index j = 0; j < w.rows; ++j) {
        const double d = distance(i, j);
        const double own = sorted[i][7];
        const double other = sorted[j][7];
        const std::array formulas{std::clamp(usual / std::max(own, other) / 4, 1e-3, 1.0) *
                                      std::max(std::exp(-4 * d * d / own / other), 1e-6),
                                  std::max(std::exp(-d * d / usual / usual), 1e-6), 1.0};
        const bool is_edge = i != j && d <= std::max(sorted[i][10], sorted[j][10]);
        CHECK_CLOSE(w(i, j), is_edge ? formulas[static_cast<int>(affinity)] : 0, 1e-3);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(a_view_of_the_callers_rows_stands_for_a_graph) {
  // Every rank holds the whole of a path of 40, whose rows descend, and views its share.
  std::vector<std::int32_t> offsets{0};
  std::vector<std::int32_t> columns;
  std::vector<float> weights;
  for (std::int32_t v = 0; v < 40; ++v) {
    for (const std::int32_t u : {v + 1, v - 1}) {
      if (u < 0 || u == 40) continue;
      columns.push_back(u);
      weights.push_back(u + v == 19 ? 0.001F : 1);
    }
    offsets.push_back(static_cast<std::int32_t>(columns.size()));
  }
  const std::span<const std::int32_t> mine =
      std::span(offsets).subspan(share(40).begin, share(40).size() + 1);
  BOOST_CHECK_EQUAL(bisect(MPI_COMM_WORLD, GraphView{mine, columns, weights}).sizes[0], 10);
  BOOST_CHECK_EQUAL(spectral(MPI_COMM_WORLD, GraphView{mine, columns}, {.n_clusters = 2}).sizes[0],
                    20);
  columns.pop_back();
  check_refused([&] { bisect(MPI_COMM_WORLD, GraphView{mine, columns}); }, {"do not fit"});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace rowflock::test
