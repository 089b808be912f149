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

/// Stops the job at every safe point, and resumes it: in turns on all ranks and on the first alone.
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

BOOST_AUTO_TEST_CASE(every_solver_resumes_from_every_safe_point_to_the_same_bits) {
  const Matrix<double> small = blobs(600, 3, 5, 1.5);
  const Matrix<double> large = blobs(20'000, 2, 4, 30);
  const std::initializer_list<std::pair<const Matrix<double>*, KMeansOptions>> cases = {
      {&small, {.n_clusters = 7, .n_init = 2, .tol = 0}},
      {&large, {.n_clusters = 5}},
      {&small, {.n_clusters = 7, .metric = Metric::cosine, .init = Seeding::random, .max_iter = 6}},
      {&small, {.n_clusters = 4, .solver = Solver::gradient_descent, .max_iter = 25}},
      {&small, {.n_clusters = 6, .solver = Solver::minibatch}},
      {&small, {.n_clusters = 7, .min_size = 85, .max_size = 87}},
      {&small, {.n_clusters = 7, .max_size = 86, .tol = 0, .refine = false}}};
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
  const KMeansChoice straight = choose_k(MPI_COMM_SELF, small, {.n_clusters = 2}, 4);
  run_in_legs(small.rows, [&](const Leg& leg) {
    const auto resumed = choose_k(leg.comm, slice(small, leg.rows),
                                  {.n_clusters = 2, .checkpoints = leg.checkpoints}, 4);
    check_same(leg, resumed.best, straight.best);
    BOOST_CHECK_EQUAL(resumed.trials.size(), 3);
  });
}

BOOST_AUTO_TEST_CASE(a_spectral_job_searches_once_and_keeps_its_eigenvectors) {
  const Matrix<double> all = make_moons(MPI_COMM_SELF, {.n = 9000, .noise = 0.09}).points;
  const SpectralResult straight =
      spectral(MPI_COMM_SELF, neighbor_graph(MPI_COMM_SELF, all).graph, {.n_clusters = 3});
  const int stops = run_in_legs(all.rows, [&](const Leg& leg) {
    const NeighborOptions defaults;
    const NeighborGraph& found =
        neighbor_graph(leg.comm, slice(all, leg.rows), defaults, *leg.checkpoints);
    BOOST_CHECK(found.seconds.empty());
    const SpectralResult resumed =
        spectral(leg.comm, found.graph, {.n_clusters = 3, .checkpoints = leg.checkpoints});
    BOOST_CHECK_CLOSE(resumed.spectrum.eigenvalues[2], straight.spectrum.eigenvalues[2], 1e-4);
    BOOST_CHECK_GT(adjusted_rand(Comm(leg.comm).concatenate(resumed.labels), straight.labels),
                   0.999);
  });
  // Going back to random vectors would never end, and losing the last step would take far longer.
  BOOST_CHECK_GT(stops, 5);
  BOOST_CHECK_LT(stops, straight.spectrum.start_applications);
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
  check_refused([&] { run({.n_clusters = 4, .n_init = 2}); }, {"is for -k 3", "has -k 4"});
  check_refused([&] { run({.n_clusters = 3, .n_init = 2, .seed = 1}); }, {"--seed 1"});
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

BOOST_AUTO_TEST_CASE(a_bounded_fit_can_stop_while_it_tries_starts) {
  const Scratch scratch;
  const Matrix<double> all = blobs(600, 3, 5, 1.5);
  Index starts_heard_of = 0;
  const ProgressListener listener(MPI_COMM_WORLD, [&](const Progress& progress) {
    starts_heard_of += progress.phase == "trying starts" ? 1 : 0;
  });
  Checkpoints checkpoints(MPI_COMM_WORLD, {.file = scratch.path("c"),
                                           .stop_requested = [&] { return starts_heard_of > 0; }});
  BOOST_CHECK_THROW(kmeans(MPI_COMM_WORLD, share(all),
                           {.n_clusters = 7, .max_size = 86, .checkpoints = &checkpoints}),
                    Interrupted);
  BOOST_CHECK_EQUAL(starts_heard_of, 1);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace rowflock::test
