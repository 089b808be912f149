#include <cstdlib>
#include <iostream>

#include "support.hpp"

namespace rowflock::test {

namespace {

bool has_data(boost::unit_test::test_unit_id /*suite*/) {
  const bool found = std::getenv("ROWFLOCK_TEST_DATA") != nullptr;
  if (!found) std::cout << "Skipped: ROWFLOCK_TEST_DATA is not set\n";
  return found;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(public_data_tests, *boost::unit_test::precondition(has_data))

namespace {

std::string data_file(const std::string& name) {
  return std::string(std::getenv("ROWFLOCK_TEST_DATA")) + "/" + name;
}

Points public_points(const std::string& name) {
  return read_points(MPI_COMM_WORLD, data_file("points/" + name)).points();
}

Graph public_graph(const std::string& name) {
  return read_input(MPI_COMM_WORLD, data_file("graphs/" + name)).graph();
}

}  // namespace

BOOST_AUTO_TEST_CASE(iris) {
  const Points points = public_points("iris.csv");
  for (const auto& [k, inertia] :
       {std::pair(2, 152.347952), {3, 78.851441}, {4, 57.228473}, {5, 46.446182}}) {
    CHECK_CLOSE(kmeans(MPI_COMM_WORLD, points, {.n_clusters = k, .n_init = 20, .tol = 0}).inertia,
                inertia, 1e-6);
  }
}

BOOST_AUTO_TEST_CASE(karate) {
  const BisectResult result = bisect(MPI_COMM_WORLD, public_graph("karate.mtx"));
  CHECK_CLOSE(result.spectrum.eigenvalues[1], 0.4685252267, 1e-6);
  BOOST_CHECK((result.sizes == std::vector<Index>{15, 19}));
  BOOST_CHECK_EQUAL(result.cut_weight, 10);
  BOOST_CHECK_EQUAL(result.cut_size, 20);
}

BOOST_AUTO_TEST_CASE(mesh) {
  const Graph graph = public_graph("4elt-walshaw.graph");
  const BisectResult by_sign = bisect(MPI_COMM_WORLD, graph);
  CHECK_CLOSE(by_sign.spectrum.eigenvalues[1], 7.704323504e-4, 1e-6);
  BOOST_CHECK_EQUAL(by_sign.cut_weight, 168);
  BOOST_CHECK_EQUAL(bisect(MPI_COMM_WORLD, graph, {.split = Split::median}).cut_weight, 194);
}

BOOST_AUTO_TEST_CASE(default_kmeans_reaches_the_reference_inertia_on_every_seed) {
  const std::vector<std::tuple<std::string, Label, double>> sets{
      {"s1", 15, 8.917616e12}, {"s2", 15, 1.327919e13},       {"s3", 15, 1.688960e13},
      {"s4", 15, 1.570427e13}, {"a1", 20, 1.214626e10},       {"a2", 35, 2.028674e10},
      {"a3", 50, 2.893742e10}, {"unbalance", 8, 2.144921e11}, {"birch1", 100, 9.277286e13}};
  for (const auto& [name, k, reference] : sets) {
    const Points points = public_points(name + ".txt");
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
      const double inertia =
          kmeans(MPI_COMM_WORLD, points, {.n_clusters = k, .seed = seed}).inertia;
      BOOST_CHECK_MESSAGE(inertia <= 1.002 * reference,
                          name << ", seed " << seed << ": " << inertia / reference);
    }
  }
}

BOOST_AUTO_TEST_CASE(gradient_descent_by_itself_nears_the_reference_inertia) {
  for (const auto& [name, k, reference] :
       {std::tuple("iris.csv", 3, 78.851441), {"s1.txt", 15, 8.917616e12}}) {
    for (std::uint64_t seed = 0; seed < 3; ++seed) {
      const KMeansOptions options{
          .n_clusters = k, .solver = Solver::gradient_descent, .seed = seed};
      BOOST_CHECK_LT(kmeans(MPI_COMM_WORLD, public_points(name), options).inertia,
                     1.01 * reference);
    }
  }
}

BOOST_AUTO_TEST_CASE(the_silhouette_picks_the_true_k) {
  BOOST_CHECK_EQUAL(
      choose_k(MPI_COMM_WORLD, public_points("s1.txt"), {.n_clusters = 10}, 20).best.centers.rows,
      15);
}

BOOST_AUTO_TEST_CASE(the_spectrum_gives_the_true_k) {
  const auto chosen = [](const Graph& graph) {
    return spectral(MPI_COMM_WORLD, graph, {.n_clusters = {}}).sizes.size();
  };
  BOOST_CHECK_EQUAL(chosen(neighbor_graph(MPI_COMM_WORLD, public_points("hepta.txt")).graph), 7);
  BOOST_CHECK_EQUAL(chosen(neighbor_graph(MPI_COMM_WORLD, public_points("r15.txt")).graph), 15);
  BOOST_CHECK_EQUAL(chosen(read_input(MPI_COMM_WORLD, data_file("graphs/blockmodel1000.tsv"),
                                      {.as = Content::edges})
                               .graph()),
                    11);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace rowflock::test
