#include <cmath>
#include <csignal>
#include <numbers>

#include "eigen/dense.hpp"
#include "support.hpp"

namespace rowflock::test {

BOOST_AUTO_TEST_SUITE(spectral_tests)

namespace {

using std::numbers::pi;

Matrix<double> path(Index n) {
  std::vector<Edge> edges;
  add_path(edges, 0, n);
  return undirected(n, edges);
}

/// ¼ Σ (qᵢ − qⱼ)² Wᵢⱼ and ½ qᵀ(D − W)q.
std::pair<double, double> cut_size_both_ways(const Matrix<double>& w, const Buffer<Label>& labels) {
  double differences = 0;
  double form = 0;
  for (Index i = 0; i < w.rows; ++i) {
    for (Index j = 0; j < w.rows; ++j) {
      const double qi = 1 - 2 * labels[i];
      const double qj = 1 - 2 * labels[j];
      differences += (qi - qj) * (qi - qj) * w(i, j) / 4;
      form += (qi * qi - qi * qj) * w(i, j) / 2;
    }
  }
  return {differences, form};
}

SpectralResult cluster(const Matrix<double>& w, Label k) {
  return spectral(MPI_COMM_WORLD, share_of_graph(w), {.n_clusters = k});
}

Buffer<Label> cluster_points(const Matrix<double>& points, Label k) {
  const Graph graph = neighbor_graph(MPI_COMM_WORLD, share(points)).graph;
  return gathered(spectral(MPI_COMM_WORLD, graph, {.n_clusters = k}).labels);
}

/// The eigenvalues of the Laplacian, from LAPACK on the dense matrix.
std::vector<double> dense_eigenvalues(const Matrix<double>& w, Laplacian laplacian, double tau) {
  std::vector<double> degrees(w.rows, tau);
  for (Index e = 0; e < std::ssize(w.values); ++e) degrees[e / w.rows] += w.values[e];
  Matrix<double> l(w.rows, w.rows);
  for (Index i = 0; i < w.rows; ++i) {
    for (Index j = 0; j < w.rows; ++j) {
      const double scale =
          laplacian == Laplacian::unnormalized ? 1 : std::sqrt(degrees[i] * degrees[j]);
      l(i, j) = ((i == j ? degrees[i] : 0) - w(i, j)) / scale;
    }
  }
  return eigen::diagonalize(l);
}

/// An a × b torus whose vertices are numbered at random.
Graph shuffled_torus(Index a, Index b) {
  const Buffer<Local> number = Random(0).permutation(a * b);
  Buffer<Edge> edges;
  for (Index v = share(a * b).begin; v < share(a * b).end; ++v) {
    edges.push_back({number[v], number[(v + a) % (a * b)], 1});
    edges.push_back({number[v], number[v / a * a + (v + 1) % a], 1});
  }
  return graph_from_edges(MPI_COMM_WORLD, a * b, edges);
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_path_splits_in_the_middle) {
  for (const Index n : {2, 3, 4, 7, 8, 30, 400}) {
    const BisectResult result = bisect(MPI_COMM_WORLD, share_of_graph(path(n)));
    CHECK_CLOSE(result.spectrum.eigenvalues[1], 2 - 2 * std::cos(pi / n), 1e-5);
    BOOST_CHECK_EQUAL(result.spectrum.eigensolver, "krylovschur");
    BOOST_CHECK_EQUAL(result.cut_weight, 1);
    BOOST_CHECK_LE(std::abs(result.sizes[0] - result.sizes[1]), 1);
    const Buffer<double> fiedler = gathered(result.fiedler);
    for (Index v = 0; v < n; ++v) {
      BOOST_CHECK_SMALL(fiedler[v] - std::sqrt(2.0 / n) * std::cos(pi * (v + 0.5) / n), 1e-4);
    }
  }
}

BOOST_AUTO_TEST_CASE(cut_size_is_the_quadratic_form_and_every_split_obeys_the_bound) {
  for (Index n = 2; n <= 14; n += 2) {
    const Matrix<double> w = random_graph(n, 0.3, Random(n));
    const BisectResult result = bisect(MPI_COMM_WORLD, share_of_graph(w));
    CHECK_CLOSE(result.cut_size, cut_size_both_ways(w, gathered(result.labels)).second, 1e-10);
    BOOST_CHECK_LE(result.lower_bound.value_or(NAN), result.cut_weight * (1 + 1e-12));
    for (Index split = 1; split < 1 << (n - 1); ++split) {
      Buffer<Label> labels(n);
      for (Index v = 0; v < n; ++v) labels[v] = static_cast<Label>(split >> v & 1);
      const auto [differences, form] = cut_size_both_ways(w, labels);
      CHECK_CLOSE(differences, form, 1e-10);
      const auto side = static_cast<double>(std::ranges::count(labels, 1));
      BOOST_CHECK_GE(form / 2 + 1e-9, result.spectrum.eigenvalues[1] * side * (n - side) / n);
    }
  }
}

BOOST_AUTO_TEST_CASE(the_fiedler_vector_solves_the_relaxed_problem) {
  constexpr Index n = 60;
  const Matrix<double> w = random_graph(n, 0.05, Random(1));
  // qᵀLq, once q is made to meet qᵀ1 = 0 and qᵀq = n.
  const auto objective = [&](const Buffer<double>& q) {
    const double mean = std::accumulate(q.begin(), q.end(), 0.0) / n;
    double form = 0;
    double square = 0;
    for (Index i = 0; i < n; ++i) {
      square += std::pow(q[i] - mean, 2);
      for (Index j = 0; j < i; ++j) form += w(i, j) * std::pow(q[i] - q[j], 2);
    }
    return form * n / square;
  };
  const BisectResult result = bisect(MPI_COMM_WORLD, share_of_graph(w), {.eigen = {.tol = 1e-9}});
  const Buffer<double> fiedler = gathered(result.fiedler);
  CHECK_CLOSE(objective(fiedler), n * result.spectrum.eigenvalues[1], 1e-8);
  for (Index trial = 0; trial < 200; ++trial) {
    Buffer<double> q = fiedler;
    for (Index i = 0; i < n; ++i) q[i] += std::pow(10, trial % 5 - 4) * Random(trial).normal(i);
    BOOST_CHECK_GT(objective(q), objective(fiedler));
  }
}

BOOST_AUTO_TEST_CASE(repeated_eigenvalues_are_all_found) {
  Matrix<double> cycle = path(20);
  cycle(0, 19) = cycle(19, 0) = 1;
  const std::vector<double> of_cycle = cluster(cycle, 5).spectrum.eigenvalues;
  for (Index j = 0; j < 5; ++j)
    BOOST_CHECK_SMALL(of_cycle[j] - (1 - std::cos(std::ceil(j / 2.0) * pi / 10)), 1e-6);

  Matrix<double> cube(64, 64, 0.0);
  for (Index e = 0; e < 384; ++e) cube(e / 6, e / 6 ^ 1 << e % 6) = 1;
  const std::vector<double> of_cube =
      spectral(MPI_COMM_WORLD, share_of_graph(cube),
               {.n_clusters = 8, .laplacian = Laplacian::unnormalized})
          .spectrum.eigenvalues;
  for (Index j = 0; j < 8; ++j) BOOST_CHECK_SMALL(of_cube[j] - (j == 0 ? 0 : j < 7 ? 2 : 4), 1e-6);
}

BOOST_AUTO_TEST_CASE(eigenvalues_equal_those_of_dense_lapack) {
  for (Index trial = 0; trial < 24; ++trial) {
    const Random random(trial);
    const Index n = 10 + random.below(-1, 250);
    const Matrix<double> w = random_graph(n, trial % 2 == 0 ? 0.3 / n : 0.1, random);
    const auto laplacian = static_cast<Laplacian>(trial % 3);
    const double tau = laplacian != Laplacian::unnormalized && trial % 4 == 1 ? 2 : 0;
    const auto k = static_cast<Label>(2 + random.below(-2, 8));
    const SpectralResult result = spectral(MPI_COMM_WORLD, share_of_graph(w),
                                           {.n_clusters = k,
                                            .laplacian = laplacian,
                                            .regularization = tau,
                                            .eigen = {.tol = 1e-4, .plain = trial % 5 == 0}});
    const std::vector<double> expected = dense_eigenvalues(w, laplacian, tau);
    for (Label j = 0; j < k; ++j) {
      BOOST_CHECK_SMALL(result.spectrum.eigenvalues[j] - expected[j], 1e-5 * expected[j] + 1e-12);
    }
    // Each column solves (D − W)v = λv, Dv·λ or its symmetric form, by the dense W.
    const Matrix<double> vectors = gathered(result.embedding);
    std::vector<double> degrees(n, tau);
    for (Index e = 0; e < n * n; ++e) degrees[e / n] += w.values[e];
    const auto entry = [&](Index v, Label j) {
      return vectors(v, j) / (laplacian == Laplacian::symmetric ? std::sqrt(degrees[v]) : 1);
    };
    for (Label j = 0; j < k; ++j) {
      for (Index v = 0; v < n; ++v) {
        double image = degrees[v] * entry(v, j);
        for (Index u = 0; u < n; ++u) image -= w(v, u) * entry(u, j);
        const double mass = laplacian == Laplacian::unnormalized ? 1 : degrees[v];
        BOOST_CHECK_SMALL(image / mass - expected[j] * entry(v, j), 1e-3 * expected[j] + 1e-10);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(a_large_shuffled_torus_has_its_repeated_eigenvalues_and_vectors) {
  const Index side = 160;
  const SpectralResult result = spectral(MPI_COMM_WORLD, shuffled_torus(side, side),
                                         {.n_clusters = 6, .laplacian = Laplacian::unnormalized});
  const double first = 2 - 2 * std::cos(2 * pi / side);
  for (Index j = 1; j < 6; ++j)
    CHECK_CLOSE(result.spectrum.eigenvalues[j], j < 5 ? first : 2 * first, 1e-4);
  BOOST_CHECK_GT(result.spectrum.levels, 2);
  // In the input's order, the first four vectors span the waves along both axes.
  const Matrix<double> vectors = gathered(result.embedding);
  for (Index v = 0; v < vectors.rows; v += 101) {
    CHECK_CLOSE(plain_distance(vectors.row(v).subspan(1, 4), std::vector(4, 0.0)),
                4.0 / (side * side), 0.1);
  }
  CHECK_CLOSE(bisect(MPI_COMM_WORLD, shuffled_torus(90, 250)).spectrum.eigenvalues[1],
              2 - 2 * std::cos(2 * pi / 250), 1e-4);
}

BOOST_AUTO_TEST_CASE(many_communities_are_found_to_any_tolerance) {
  const LabelledGraph made =
      make_block_model(MPI_COMM_WORLD, {.n = 6000, .n_clusters = 40, .degree = 20, .mixing = 0.2});
  for (const double tol : {1e-3, 1e-9}) {
    const SpectralResult result =
        spectral(MPI_COMM_WORLD, made.graph, {.n_clusters = 40, .eigen = {.tol = tol}});
    BOOST_CHECK_EQUAL(result.spectrum.eigensolver, "lobpcg");
    for (Label j = 1; j < 40; ++j)
      BOOST_CHECK_LE(result.spectrum.residuals[j], tol * result.spectrum.eigenvalues[j]);
    BOOST_CHECK_GT(adjusted_rand(gathered(result.labels), gathered(made.labels)), 0.995);
  }
}

BOOST_AUTO_TEST_CASE(dangling_paths_are_not_taken_for_clusters) {
  std::vector<Edge> edges{{0, 100, 1}, {50, 160, 1}};
  for (Index v = 0; v < 100; ++v) {
    for (Index u = 0; u < v; ++u) {
      if (Random(0).uniform(100 * v + u) < (u / 50 == v / 50 ? 0.3 : 0.02))
        edges.push_back({u, v, 1});
    }
  }
  add_path(edges, 100, 60);
  add_path(edges, 160, 45);
  const SpectralResult result = cluster(undirected(205, edges), 2);
  const Buffer<Label> labels = gathered(result.labels);
  for (Index v = 0; v < 100; ++v) BOOST_CHECK_EQUAL(labels[v], v / 50);
  for (Index v = 100; v < 205; ++v) BOOST_CHECK_EQUAL(labels[v], v < 160 ? 0 : 1);
  const SpectralResult only_path = cluster(path(100), 2);
  BOOST_CHECK_EQUAL(only_path.strays, 0);
  BOOST_CHECK_LE(std::abs(only_path.sizes[0] - 50), 1);
}

BOOST_AUTO_TEST_CASE(well_separated_data_get_the_same_labels_on_any_ranks) {
  const LabelledGraph whole =
      make_block_model(MPI_COMM_SELF, {.n = 3000, .n_clusters = 5, .degree = 30});
  const LabelledGraph mine =
      make_block_model(MPI_COMM_WORLD, {.n = 3000, .n_clusters = 5, .degree = 30});
  BOOST_CHECK(gathered(spectral(MPI_COMM_WORLD, mine.graph, {.n_clusters = 5}).labels) ==
              whole.labels);
  BOOST_CHECK(gathered(spectral(MPI_COMM_WORLD, mine.graph, {.n_clusters = {}, .max_clusters = 9})
                           .labels) == whole.labels);
  const LabelledPoints circles = make_circles(MPI_COMM_SELF, {.n = 4000, .noise = 0.04});
  BOOST_CHECK(cluster_points(circles.points, 2) == circles.labels);
}

BOOST_AUTO_TEST_CASE(many_points_on_a_line_need_no_square_array) {
  Matrix<double> points(57'600, 1);
  for (Index i = 0; i < points.rows; ++i) points.values[i] = i + 0.3 * Random(0).uniform(i);
  const Buffer<Label> labels = cluster_points(points, 2);
  BOOST_CHECK(std::ranges::is_sorted(labels));
  CHECK_CLOSE(static_cast<double>(std::ranges::count(labels, 0)), 28'800, 5);
}

BOOST_AUTO_TEST_CASE(a_disconnected_graph_is_split_between_components) {
  std::vector<Edge> edges;
  for (const auto& [first, count] : {std::pair(0, 5), {5, 9}, {14, 3}})
    add_path(edges, first, count);
  for (const Laplacian laplacian :
       {Laplacian::unnormalized, Laplacian::symmetric, Laplacian::random_walk}) {
    const BisectResult result =
        bisect(MPI_COMM_WORLD, share_of_graph(undirected(18, edges)), {.laplacian = laplacian});
    BOOST_CHECK_EQUAL(result.spectrum.eigenvalues[1], 0);
    BOOST_CHECK_EQUAL(result.cut_weight, 0);
    BOOST_CHECK_EQUAL(result.sizes[0], 9);
    BOOST_CHECK_EQUAL(result.graph.components, 4);
    const Buffer<Label> labels = gathered(result.labels);
    for (Index v = 0; v < 18; ++v) BOOST_CHECK_EQUAL(labels[v], v >= 5 && v < 14 ? 1 : 0);
  }
}

BOOST_AUTO_TEST_CASE(components_stay_whole_while_there_are_enough) {
  std::vector<Edge> edges;
  for (const Index first : {0, 3, 6}) add_clique(edges, first, 3);
  for (const Label k : {2, 4, 5}) {
    const SpectralResult result = cluster(undirected(10, edges), k);
    BOOST_CHECK((result.graph.component_sizes == std::vector<Index>{3, 3, 3, 1}));
    std::vector<Index> sizes = result.sizes;
    std::ranges::sort(sizes);
    BOOST_CHECK(std::ssize(sizes) == k && sizes[0] > 0);
    BOOST_CHECK(
        (k == 5 || sizes == (k == 2 ? std::vector<Index>{4, 6} : std::vector<Index>{1, 3, 3, 3})));
    const Buffer<Label> labels = gathered(result.labels);
    for (const Edge& e : edges) BOOST_CHECK(k == 5 || labels[e.from] == labels[e.to]);
  }
}

BOOST_AUTO_TEST_CASE(strays_use_up_no_cluster) {
  for (const bool bridged : {false, true}) {
    std::vector<Edge> edges;
    for (const Index first : {0, 2, 64}) add_clique(edges, first, 2);
    for (const Index first : {4, 34}) add_clique(edges, first, 30);
    if (bridged) edges.push_back({4, 34, 1});
    const Buffer<Label> labels = gathered(cluster(undirected(66, edges), 2).labels);
    for (Index v = 4; v < 64; ++v) BOOST_CHECK_EQUAL(labels[v] == labels[4], v < 34);
  }
}

BOOST_AUTO_TEST_CASE(the_scale_of_the_points_changes_nothing) {
  const Matrix<double> points = blobs(300, 4, 2, 3, 4);
  const Buffer<Label> labels = cluster_points(points, 2);
  Buffer<Label> truth = iota<Label>(300);
  for (Label& label : truth) label %= 2;
  BOOST_CHECK_GT(adjusted_rand(labels, truth), 0.9);
  for (const double scale : {1e6, 1e-6}) {
    Matrix<double> scaled = points;
    for (double& value : scaled.values) value *= scale;
    BOOST_CHECK(cluster_points(scaled, 2) == labels);
  }
}

BOOST_AUTO_TEST_CASE(duplicates_share_a_label) {
  const Matrix<double> distinct = blobs(12, 2, 2, 30);
  Buffer<Local> copies = iota(600);
  for (Local& row : copies) row %= 12;
  const Buffer<Label> labels = cluster_points(take_rows(distinct, copies), 2);
  for (Index i = 0; i < 600; ++i) BOOST_CHECK_EQUAL(labels[i], i % 2);
}

BOOST_AUTO_TEST_CASE(copies_of_points_do_not_break_up_the_graph) {
  const LabelledPoints moons = make_moons(MPI_COMM_SELF, {.n = 300});
  for (const Index times : {2, 5, 50}) {
    Buffer<Local> copies = iota(300 * times);
    for (Local& row : copies) row %= 300;
    const Buffer<Label> labels = cluster_points(take_rows(moons.points, copies), 2);
    BOOST_CHECK(labels == take_rows(moons.labels.data(), 1, copies).values);
  }
  check_refused([] { cluster_points(matrix(1, {1, 2, 1, 2, 1}), 3); }, {"only 2 distinct"});
  check_refused([] { cluster_points(matrix(1, {1, 1, 1}), 2); }, {"all are the same"});
}

BOOST_AUTO_TEST_CASE(a_vertex_with_very_many_edges_does_not_fail_the_known_pair) {
  constexpr Index n = 200'000;
  std::vector<Edge> edges;
  for (Index v = 1; v < n; ++v) edges.push_back({0, v, 0.1});
  const SpectralResult result = spectral(MPI_COMM_WORLD, graph_of(n, edges), {.n_clusters = 1});
  BOOST_CHECK_EQUAL(result.sizes[0], n);
}

BOOST_AUTO_TEST_CASE(spectral_separates_moons_that_kmeans_cannot) {
  const LabelledPoints moons = make_moons(MPI_COMM_SELF, {.n = 3000, .noise = 0.08});
  BOOST_CHECK_GT(adjusted_rand(cluster_points(moons.points, 2), moons.labels), 0.98);
  BOOST_CHECK_LT(
      adjusted_rand(kmeans(MPI_COMM_SELF, moons.points, {.n_clusters = 2}).labels, moons.labels),
      0.4);
}

BOOST_AUTO_TEST_CASE(bad_graphs_are_refused) {
  Matrix<double> w = path(6);
  w(4, 5) = w(5, 4) = -1;
  check_refused([&] { cluster(w, 2); }, {"(4, 5)", "negative"});
  w(4, 5) = 1;
  w(5, 4) = 2;
  check_refused([&] { cluster(w, 2); }, {"not symmetric", "(5, 4)"});
  w(5, 4) = 1 + 1e-7;
  BOOST_CHECK_EQUAL(cluster(w, 2).sizes[0], 3);
  check_refused([&] { cluster(w, 7); }, {"k = 7"});
}

BOOST_AUTO_TEST_CASE(a_missed_tolerance_is_an_error) {
  const BisectOptions options{
      .eigen = {.petsc_arguments = {"-eps_max_it", "1", "-eps_tol", "1e-14"}}};
  BOOST_CHECK_THROW(bisect(MPI_COMM_WORLD, share_of_graph(path(500)), options), ConvergenceError);
}

BOOST_AUTO_TEST_CASE(the_hosts_signal_handlers_and_mpi_are_left_alone) {
  const auto own = +[](int /*signal*/) {};
  const auto before = std::signal(SIGTERM, own);
  BOOST_CHECK_EQUAL(bisect(MPI_COMM_WORLD, share_of_graph(path(20))).sizes[0], 10);
  BOOST_CHECK(std::signal(SIGTERM, before) == own);
  int finalized = 1;
  MPI_Finalized(&finalized);
  BOOST_CHECK_EQUAL(finalized, 0);
}

BOOST_AUTO_TEST_CASE(a_graph_beyond_petscs_indices_is_refused_before_it_is_built) {
  BOOST_CHECK_NO_THROW(check_graph_size(MPI_COMM_WORLD, 100'000'000, 1'000'000'000));
  try {
    check_graph_size(MPI_COMM_WORLD, 3'000'000'000, 0);
    BOOST_CHECK(std::ranges::any_of(library_versions(), [](const std::string& line) {
      return line.find("64-bit") != std::string::npos;
    }));
  } catch (const InputError& error) {
    BOOST_CHECK(std::string(error.what()).find("vertex count") != std::string::npos);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace rowflock::test
