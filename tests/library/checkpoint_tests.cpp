#include <numbers>

#include "support.hpp"

namespace rowflock::test {

BOOST_AUTO_TEST_SUITE(checkpoint_tests)

namespace {

/// The ranks that take part in one leg of a job, and this rank's rows there.
struct Leg {
  MPI_Comm comm;
  Range rows;
  Checkpoints* checkpoints;
};

/// Stops the job after every step, and resumes it: in turns on all ranks and on the first alone.
/// Returns how often it stopped. The last leg runs on either.
int run_in_legs(Index n, const std::function<void(const Leg&)>& job) {
  const Scratch scratch;
  const Comm world(MPI_COMM_WORLD);
  for (int stops = 0;; ++stops) {
    const bool alone = stops % 2 == 1;
    bool finished = false;
    if (!alone || world.is_root()) {
      MPI_Comm comm = alone ? MPI_COMM_SELF : MPI_COMM_WORLD;
      Checkpoints checkpoints(
          comm, {.file = scratch.path("c"), .resume = true, .stop_requested = [] { return true; }});
      try {
        job({comm, alone ? Range{0, n} : share(n), &checkpoints});
        finished = true;
      } catch (const Interrupted&) {
        finished = false;
      }
    }
    if (world.any(finished)) return stops;
  }
}

void check_same(const Leg& leg, const KMeansResult& resumed, const KMeansResult& straight) {
  BOOST_CHECK(Comm(leg.comm).concatenate(resumed.labels) == straight.labels);
  BOOST_CHECK(Comm(leg.comm).concatenate(resumed.memberships.values) ==
              straight.memberships.values);
  BOOST_CHECK(resumed.centers.values == straight.centers.values);
  BOOST_CHECK(resumed.loss_curve == straight.loss_curve);
  BOOST_CHECK_EQUAL(resumed.iterations, straight.iterations);
  BOOST_CHECK_EQUAL(resumed.converged, straight.converged);
}

}  // namespace

BOOST_AUTO_TEST_CASE(every_solver_resumes_from_every_step_to_the_same_bits) {
  const Matrix<double> small = blobs(200, 3, 5, 1.5);
  const Matrix<double> large = blobs(20'000, 2, 4, 30);
  const Matrix<double> even = blobs(15'000, 32, 1, 0);
  const Matrix<double> wide = blobs(1500, 260, 300, 1);
  const std::initializer_list<std::pair<const Matrix<double>*, KMeansOptions>> cases = {
      {&small, {.n_clusters = 4, .n_init = 2, .tol = 0}},
      {&large, {.n_clusters = 5}},
      {&wide, {.n_clusters = 520}},
      {&even,
       {.n_clusters = 2100,
        .init = Seeding::random,
        .max_iter = 8,
        .refine = false,
        .search = Search::approximate}},
      {&wide, {.n_clusters = 130, .min_size = 11, .max_size = 12, .search = Search::approximate}},
      {&small, {.n_clusters = 7, .metric = Metric::cosine, .init = Seeding::random, .max_iter = 3}},
      {&small, {.n_clusters = 4, .solver = Solver::gradient_descent, .max_iter = 8}},
      {&small, {.n_clusters = 6, .solver = Solver::minibatch}},
      {&small, {.n_clusters = 4, .min_size = 49, .max_size = 51, .max_iter = 4}},
      {&small, {.n_clusters = 7, .max_size = 29, .tol = 0, .refine = false}}};
  for (const auto& entry : cases) {
    const Matrix<double>& all = *entry.first;
    KMeansOptions options = entry.second;
    const KMeansResult straight = kmeans(MPI_COMM_SELF, all, options);
    const int stops = run_in_legs(all.rows, [&](const Leg& leg) {
      options.checkpoints = leg.checkpoints;
      check_same(leg, kmeans(leg.comm, slice(all, leg.rows), options), straight);
    });
    BOOST_CHECK_GT(stops, 5);
  }
  const KMeansChoice straight =
      choose_k(MPI_COMM_SELF, small, {.n_clusters = 2, .refine = false}, 4);
  run_in_legs(small.rows, [&](const Leg& leg) {
    const auto resumed =
        choose_k(leg.comm, slice(small, leg.rows),
                 {.n_clusters = 2, .refine = false, .checkpoints = leg.checkpoints}, 4);
    check_same(leg, resumed.best, straight.best);
    BOOST_CHECK_EQUAL(resumed.trials.size(), 3);
  });
}

BOOST_AUTO_TEST_CASE(every_search_stops_half_way_and_resumes_to_the_same_graph) {
  // A step sends a bounded number of values, which wide rows soon reach.
  const std::initializer_list<std::pair<Matrix<double>, NeighborOptions>> cases = {
      {blobs(230'000, 2, 3, 2), {.n_neighbors = 2}},
      {blobs(2500, 64, 9, 2), {.search = Search::approximate}},
      {blobs(150, 120'000, 3, 2), {.search = Search::exact}},
      {take_rows(blobs(20, 9, 3, 2), Buffer<Local>{0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 6}), {}}};
  for (const auto& entry : cases) {
    const Matrix<double>& all = entry.first;
    const NeighborGraph straight = neighbor_graph(MPI_COMM_WORLD, share(all), entry.second);
    const Buffer<Index> neighbors = gathered(straight.neighbors.values);
    const Buffer<double> weights = gathered(straight.graph.weights);
    const int stops = run_in_legs(all.rows, [&](const Leg& leg) {
      const NeighborGraph& found =
          neighbor_graph(leg.comm, slice(all, leg.rows), entry.second, *leg.checkpoints);
      BOOST_CHECK(Comm(leg.comm).concatenate(found.neighbors.values) == neighbors);
      BOOST_CHECK(Comm(leg.comm).concatenate(found.graph.weights) == weights);
      BOOST_CHECK(found.recall == straight.recall);
    });
    // More ranks need fewer steps.
    BOOST_CHECK_GT(stops, Comm(MPI_COMM_WORLD).size() == 1 && all.rows > 20 ? 1 : 0);
  }
}

BOOST_AUTO_TEST_CASE(a_spectral_job_searches_once_and_keeps_its_eigenvectors) {
  Matrix<double> all = make_moons(MPI_COMM_SELF, {.n = 3000, .noise = 0.09}).points;
  // A far group makes the job go on to the core.
  for (Index i = 0; i < 12; ++i) all(200 * i, 0) += 100;
  const SpectralResult straight =
      spectral(MPI_COMM_SELF, neighbor_graph(MPI_COMM_SELF, all).graph, {.n_clusters = 2});
  for (const bool moves : {true, false}) {
    const int stops = run_in_legs(all.rows, [&](const Leg& leg) {
      NeighborGraph& found = neighbor_graph(leg.comm, slice(all, leg.rows), {}, *leg.checkpoints);
      BOOST_CHECK(found.seconds.back().name != "neighbors");
      Graph graph = moves ? std::move(found.graph) : found.graph;
      const SpectralResult resumed =
          spectral(leg.comm, std::move(graph), {.n_clusters = 2, .checkpoints = leg.checkpoints});
      CHECK_CLOSE(resumed.spectrum.eigenvalues[1], straight.spectrum.eigenvalues[1], 1e-4);
      BOOST_CHECK_GT(adjusted_rand(Comm(leg.comm).concatenate(resumed.labels), straight.labels),
                     0.999);
      BOOST_CHECK_EQUAL(resumed.strays, 12);
    });
    // Going back to random vectors would never end.
    BOOST_CHECK_GT(stops, 10);
    BOOST_CHECK_LT(stops, straight.spectrum.solver_applications);
  }
}

BOOST_AUTO_TEST_CASE(many_vectors_resume_with_either_preconditioner) {
  // The long grid's eigenvalues are too small for a polynomial.
  for (const Index width : {2, 24}) {
    std::vector<Edge> edges;
    add_grid(edges, 0, 1200 / width, width);
    SpectralOptions options{
        .n_clusters = 5, .laplacian = Laplacian::unnormalized, .eigen = {.tol = 1e-8}};
    const Spectrum straight = spectral(MPI_COMM_WORLD, graph_of(1200, edges), options).spectrum;
    BOOST_CHECK_EQUAL(straight.levels > 1, width == 2);
    run_in_legs(1200, [&](const Leg& leg) {
      options.checkpoints = leg.checkpoints;
      const Spectrum resumed =
          spectral(leg.comm, graph_from_edges(leg.comm, 1200, {edges.begin(), edges.end()}),
                   options)
              .spectrum;
      CHECK_CLOSE(resumed.eigenvalues[4], straight.eigenvalues[4], 1e-6);
      BOOST_CHECK_EQUAL(resumed.eigensolver, "lobpcg");
    });
  }
}

BOOST_AUTO_TEST_CASE(a_bisection_resumes_in_each_eigensolver_and_in_the_cut) {
  // Numbered at random, so that the order that each leg works in is its own.
  std::vector<Edge> edges;
  add_grid(edges, 0, 60, 17);
  edges[0].weight = 1e13;
  const Buffer<Local> number = Random(0).permutation(1020);
  for (Edge& e : edges) e = {number[e.from], number[e.to], e.weight};
  for (const bool plain : {false, true}) {
    const int stops = run_in_legs(1020, [&](const Leg& leg) {
      const BisectResult result =
          bisect(leg.comm, graph_from_edges(leg.comm, 1020, {edges.begin(), edges.end()}),
                 {.balance = 0, .eigen = {.plain = plain}, .checkpoints = leg.checkpoints});
      CHECK_CLOSE(result.spectrum.eigenvalues[1], 2 - 2 * std::cos(std::numbers::pi / 60), 1e-2);
      BOOST_CHECK_EQUAL(result.cut_weight, 17);
    });
    BOOST_CHECK_GT(stops, plain ? 2 : 4);
  }
}

BOOST_AUTO_TEST_CASE(a_partition_resumes_after_each_round) {
  std::vector<Edge> edges;
  add_grid(edges, 0, 100, 10);
  const int stops = run_in_legs(1000, [&](const Leg& leg) {
    const PartitionResult result =
        partition(leg.comm, graph_from_edges(leg.comm, 1000, {edges.begin(), edges.end()}),
                  {.n_parts = 5, .checkpoints = leg.checkpoints});
    BOOST_CHECK_EQUAL(result.cut_weight, 40);
    BOOST_CHECK_LE(std::ranges::max(result.sizes), 206);
  });
  BOOST_CHECK_GT(stops, 0);
}

BOOST_AUTO_TEST_CASE(pairs_of_a_redirected_solver_are_not_saved) {
  const Scratch scratch;
  std::vector<Edge> edges;
  add_path(edges, 0, 200);
  const auto solve = [&](std::vector<std::string> arguments) {
    Checkpoints checkpoints(MPI_COMM_WORLD,
                            {.file = scratch.path("c"), .resume = true, .every = 0});
    return spectral(MPI_COMM_WORLD, graph_of(200, edges),
                    {.n_clusters = 3,
                     .eigen = {.petsc_arguments = std::move(arguments)},
                     .checkpoints = &checkpoints});
  };
  check_refused([&] { solve({"-eps_largest_real", "-eps_ncv", "40", "-eps_tol", "1e-6"}); },
                {"options for SLEPc"});
  CHECK_CLOSE(solve({}).spectrum.eigenvalues[2], 1 - std::cos(2 * std::numbers::pi / 199), 1e-3);
}

BOOST_AUTO_TEST_CASE(a_checkpoint_of_another_job_or_a_damaged_one_is_refused) {
  const Scratch scratch;
  Matrix<double> all = blobs(40, 2, 3, 2);
  const auto run = [&](KMeansOptions options) {
    Checkpoints checkpoints(MPI_COMM_WORLD,
                            {.file = scratch.path("c"), .resume = true, .every = 0});
    options.checkpoints = &checkpoints;
    kmeans(MPI_COMM_WORLD, share(all), options);
  };
  run({.n_clusters = 3, .n_init = 2});
  check_refused([&] { run({.n_clusters = 4, .n_init = 2}); },
                {"is for `n_clusters = 3`", "has `n_clusters = 4`"});
  check_refused([&] { run({.n_clusters = 3, .n_init = 2, .seed = 1}); }, {"`seed = 1`"});
  all(39, 1) = -all(39, 1);
  check_refused([&] { run({.n_clusters = 3, .n_init = 2}); }, {"data of 40 × 2 points"});
  all(39, 1) = -all(39, 1);

  const std::string whole = scratch.read("c");
  for (std::size_t at = 0; at < whole.size(); at += 37) {
    scratch.write("c", whole.substr(0, at));
    check_refused([&] { run({.n_clusters = 3, .n_init = 2}); }, {"cut short"});
    std::string flipped = whole;
    flipped[at] ^= 4;
    scratch.write("c", flipped);
    check_refused([&] { run({.n_clusters = 3, .n_init = 2}); }, {"checkpoint"});
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace rowflock::test
