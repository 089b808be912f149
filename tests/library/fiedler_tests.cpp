// Bisection of graphs that are hard on an eigensolver, or that fall apart.

#include <cmath>
#include <cstdlib>
#include <numbers>

#include "support.hpp"

namespace rowflock::test {

BOOST_AUTO_TEST_SUITE(fiedler_tests)

namespace {

double path_eigenvalue(Index n) {
  return 2 - 2 * std::cos(std::numbers::pi / static_cast<double>(n));
}

Graph grid(Index length, Index width) {
  std::vector<Edge> edges;
  add_grid(edges, 0, length, width);
  return graph_of(length * width, edges);
}

}  // namespace

BOOST_AUTO_TEST_CASE(krylov_schur_does_most_of_the_work_and_meets_any_tolerance) {
  std::vector<Edge> small_world;
  add_path(small_world, 0, 40'000);
  for (Index e = 0; e < 120'000; ++e)
    small_world.push_back({Random(0).below(e, 40'000), Random(1).below(e, 40'000), 1.0 + e % 3});
  std::vector<Edge> star;
  for (Index v = 1; v < 500; ++v) star.push_back({0, v, 1});
  for (const Graph& graph :
       {grid(90, 31), grid(3000, 1), graph_of(40'000, small_world), graph_of(500, star)}) {
    for (const double tol : {1e-4, 1e-7}) {
      const Spectrum s = bisect(MPI_COMM_WORLD, graph, {.eigen = {.tol = tol}}).spectrum;
      BOOST_CHECK_EQUAL(s.eigensolver, "krylovschur");
      BOOST_CHECK_GT(s.solver_applications, s.start_applications);
      BOOST_CHECK_LE(s.residuals[1], std::max(tol * s.eigenvalues[1], 4e-13));
    }
  }
}

BOOST_AUTO_TEST_CASE(the_smallest_pair_is_found_however_close_the_next_is) {
  // Edges across a square grid are heavier by the gap, and so is that direction's eigenvalue.
  for (const double gap : {0.0, 5e-4, 3e-3, 3e-2}) {
    std::vector<Edge> edges;
    add_grid(edges, 0, 40, 40);
    for (Edge& e : edges) e.weight += std::abs(e.from - e.to) == 1 ? gap : 0;
    const Graph graph = graph_of(1600, edges);
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
      CHECK_CLOSE(bisect(MPI_COMM_WORLD, graph, {.seed = seed}).spectrum.eigenvalues[1],
                  path_eigenvalue(40), 1e-2);
    }
  }
}

BOOST_AUTO_TEST_CASE(crowded_eigenvalues_get_longer_runs) {
  // A star's eigenvalues lie between the weights of its edges.
  for (Index seed = 0; seed < 3; ++seed) {
    std::vector<Edge> edges;
    for (Index v = 1; v < 300; ++v)
      edges.push_back({0, v, 1 + std::pow(10, 6 * Random(seed).uniform(v) - 2)});
    const Spectrum found = bisect(MPI_COMM_WORLD, graph_of(300, edges)).spectrum;
    std::ranges::sort(edges, {}, &Edge::weight);
    BOOST_CHECK_GE(found.eigenvalues[1], edges[0].weight);
    BOOST_CHECK_LE(found.eigenvalues[1], edges[1].weight * (1 + 1e-4));
    BOOST_CHECK_LT(found.solver_applications, 3000);
  }
}

BOOST_AUTO_TEST_CASE(heavy_edges_do_not_loosen_the_tolerance) {
  for (const double heavy : {1e6, 1e12, 1e20, 1e90}) {
    // The Fiedler vector is level across the grid, so these edges leave it as it is.
    std::vector<Edge> edges{{0, 1, heavy}, {133, 134, heavy}, {134, 135, heavy / 7}};
    add_grid(edges, 0, 40, 10);
    const BisectResult result = bisect(MPI_COMM_WORLD, graph_of(400, edges));
    CHECK_CLOSE(result.spectrum.eigenvalues[1], path_eigenvalue(40), 1e-2);
    BOOST_CHECK_EQUAL(result.cut_weight, 10);
    const Buffer<double> v = gathered(result.fiedler);
    double form = 0;
    for (const Edge& e : edges) form += e.weight * std::pow(v[e.from] - v[e.to], 2);
    CHECK_CLOSE(form, path_eigenvalue(40), 1e-2);
  }
}

BOOST_AUTO_TEST_CASE(a_heavy_pair_pins_the_normalized_vector_and_stays_with_the_short_end) {
  for (const Laplacian laplacian : {Laplacian::symmetric, Laplacian::random_walk}) {
    for (const double heavy : {1e6, 1e11, 1e15, 1e30}) {
      std::vector<Edge> edges;
      for (Index v = 1; v < 200; ++v) edges.push_back({v - 1, v, v == 51 ? heavy : 1});
      const BisectResult result =
          bisect(MPI_COMM_WORLD, graph_of(200, edges), {.laplacian = laplacian});
      BOOST_CHECK_EQUAL(result.cut_weight, 1);
      BOOST_CHECK_EQUAL(std::ranges::min(result.sizes), 52);
    }
  }
}

BOOST_AUTO_TEST_CASE(light_leaves_stay_with_their_neighbours) {
  std::vector<Edge> edges{{0, 20, 1}};
  for (const Index first : {0, 20}) add_clique(edges, first, 20);
  for (Index v = 0; v < 40; ++v) edges.push_back({v, 40 + v, 1e-9});
  const BisectResult result =
      bisect(MPI_COMM_WORLD, graph_of(80, edges), {.laplacian = Laplacian::symmetric});
  const Buffer<Label> labels = gathered(result.labels);
  for (Index v = 0; v < 80; ++v) BOOST_CHECK_EQUAL(labels[v], v % 40 / 20);
}

BOOST_AUTO_TEST_CASE(light_links_give_the_right_vector_until_they_round_away) {
  for (const double light : {1e-8, 1e-13, 1e-20}) {
    std::vector<Edge> edges;
    for (Index v = 1; v < 900; ++v) edges.push_back({v - 1, v, v % 2 == 0 ? light : 1});
    const BisectResult result = bisect(MPI_COMM_WORLD, graph_of(900, edges));
    const bool is_lost = 1 + light == 1;
    CHECK_CLOSE(result.spectrum.eigenvalues[1], is_lost ? 0 : light / 2 * path_eigenvalue(450),
                1e-2);
    BOOST_CHECK_EQUAL(result.graph.components, is_lost ? 450 : 1);
    BOOST_CHECK_EQUAL(result.sizes[0], 450);
  }
}

BOOST_AUTO_TEST_CASE(a_gaussian_kernel_parts_two_groups_at_any_distance) {
  for (Index seed = 0; seed < 24; ++seed) {
    Matrix<double> points = blobs(80, 2, 1, 0, seed);
    for (Index i = 40; i < 80; ++i) points(i, 0) += 9 + static_cast<double>(seed) / 4;
    Matrix<double> w(80, 80);
    for (Index e = 0; e < 6400; ++e)
      w.values[e] = std::exp(-plain_distance(points.row(e / 80), points.row(e % 80)));
    const BisectResult result =
        bisect(MPI_COMM_WORLD, share_of_graph(w), {.laplacian = static_cast<Laplacian>(seed % 3)});
    BOOST_CHECK(result.sizes[0] == 40 && std::ranges::is_sorted(gathered(result.labels)));
  }
}

BOOST_AUTO_TEST_CASE(a_small_world_with_a_long_path_converges_as_its_parts_do) {
  const auto products = [](Index core, Index tail) {
    std::vector<Edge> edges;
    for (Index e = 0; e < 4 * core; ++e)
      edges.push_back({Random(0).below(e, core), Random(1).below(e, core), 1});
    add_path(edges, 0, core + tail);
    const BisectResult result = bisect(MPI_COMM_WORLD, graph_of(core + tail, edges));
    if (tail > 0) BOOST_CHECK_EQUAL(result.cut_weight, 1);
    return result.spectrum.start_applications + result.spectrum.solver_applications;
  };
  const Index apart = products(20'000, 0) + products(0, 5000);
  for (const Index tail : {400, 5000}) BOOST_CHECK_LT(products(20'000, tail), apart);
}

BOOST_AUTO_TEST_CASE(options_for_other_programs_change_nothing) {
  setenv("PETSC_OPTIONS", "-eps_largest_real -eps_type power", 1);
  const BisectResult result = bisect(MPI_COMM_WORLD, grid(30, 7), {.eigen = {.plain = true}});
  BOOST_CHECK(std::getenv("PETSC_OPTIONS") != nullptr);
  unsetenv("PETSC_OPTIONS");
  CHECK_CLOSE(result.spectrum.eigenvalues[1], path_eigenvalue(30), 1e-2);
  BOOST_CHECK_EQUAL(result.spectrum.eigensolver, "krylovschur");
}

BOOST_AUTO_TEST_CASE(heavy_edges_between_ranks_do_not_slow_the_solver) {
  constexpr Index length = 3000;
  std::vector<Edge> edges;
  add_path(edges, 0, length);
  add_path(edges, length, length);
  for (Index v = 0; v < length; ++v) edges.push_back({v, length + v, 1e3});
  const Spectrum spectrum =
      spectral(MPI_COMM_WORLD, graph_of(2 * length, edges), {.n_clusters = 4}).spectrum;
  BOOST_CHECK_EQUAL(spectrum.eigensolver, "lobpcg");
  BOOST_CHECK_LT(spectrum.lobpcg_applications, 200);
}

BOOST_AUTO_TEST_CASE(options_that_lead_to_another_pair_are_refused) {
  const auto solve = [](const std::string& option) {
    return bisect(MPI_COMM_WORLD, grid(30, 7),
                  {.eigen = {.plain = true, .petsc_arguments = {option}}});
  };
  check_refused([&] { solve("-eps_largest_real"); }, {"options for SLEPc", "eigenvalue 2"});
  BOOST_CHECK_EQUAL(solve("-eps_smallest_magnitude").cut_weight, 7);
}

BOOST_AUTO_TEST_CASE(a_disconnected_graph_is_halved_along_a_components_own_vector) {
  // Numbered at random, so that the order of the vertices is no help.
  const Buffer<Local> numbers = Random(0).permutation(1000);
  std::vector<Edge> edges;
  add_grid(edges, 0, 80, 10);
  add_grid(edges, 800, 12, 10);
  add_clique(edges, 920, 80);
  for (Edge& e : edges) e = {numbers[e.from], numbers[e.to], 1};
  for (const BisectOptions& options :
       {BisectOptions{.split = Split::median}, BisectOptions{.balance = 0}}) {
    const BisectResult result = bisect(MPI_COMM_WORLD, graph_of(1000, edges), options);
    BOOST_CHECK_EQUAL(result.sizes[0], 500);
    BOOST_CHECK_EQUAL(result.cut_weight, 10);
    BOOST_CHECK_EQUAL(result.cut_before.value_or(10), 10);
  }
  BOOST_CHECK((bisect(MPI_COMM_WORLD, graph_of(7, {}), {.split = Split::median}).sizes ==
               std::vector<Index>{4, 3}));
}

BOOST_AUTO_TEST_CASE(the_median_counts_vertex_weights) {
  Graph path = grid(20, 1);
  const Index first = Comm(MPI_COMM_WORLD).sum_before(path.rows());
  for (Index v = first; v < first + path.rows(); ++v) path.vertex_weights.push_back(v < 4 ? 4 : 1);
  BOOST_CHECK(
      (bisect(MPI_COMM_WORLD, path, {.split = Split::median}).sizes == std::vector<Index>{4, 16}));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace rowflock::test
