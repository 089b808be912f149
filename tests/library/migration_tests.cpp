// The samples in stored/format-1/checkpoints were made by rowflock 0.2 from many.csv or a path,
// with the options below. Each is named after its job, and after the last part of the work that it
// holds.

#include <filesystem>
#include <map>
#include <numbers>

#include "support.hpp"

namespace rowflock::test {

BOOST_AUTO_TEST_SUITE(migration_tests)

namespace {

namespace fs = std::filesystem;

const fs::path stored = ROWFLOCK_STORED "/format-1";

/// A job returns a number that sums up its result.
using StoredJob = std::function<double(Checkpoints&)>;

struct Outcome {
  double result;
  /// How often each phase was reported, which is once a step.
  std::map<std::string_view, Index> steps;
};

Outcome run(const StoredJob& job, const fs::path& checkpoint) {
  Outcome outcome{};
  const ProgressListener listener(
      MPI_COMM_WORLD, [&](const Progress& progress) { ++outcome.steps[progress.phase]; });
  Checkpoints checkpoints(MPI_COMM_WORLD, {.file = checkpoint, .resume = true});
  outcome.result = job(checkpoints);
  outcome.steps.erase("resuming");
  return outcome;
}

Index seeding_steps(const Outcome& outcome) {
  return outcome.steps.contains("seeding") ? outcome.steps.at("seeding") : 0;
}

Index solver_steps(Outcome outcome) {
  return outcome.steps["eigenvectors"] + outcome.steps["Krylov-Schur"];
}

void for_each_sample(const std::string& name, const std::function<void(const fs::path&)>& check) {
  std::vector<fs::path> samples;
  for (const auto& entry : fs::directory_iterator(stored / "checkpoints")) {
    if (entry.path().stem() == name) samples.push_back(entry.path());
  }
  BOOST_CHECK(!samples.empty());
  std::ranges::sort(samples);
  for (const fs::path& sample : samples) {
    BOOST_TEST_CONTEXT(sample.filename()) check(sample);
  }
}

}  // namespace

BOOST_AUTO_TEST_CASE(kmeans_goes_on_from_its_centres) {
  const Input input = read_points(MPI_COMM_WORLD, stored / "many.csv");
  const std::map<std::string, KMeansOptions> jobs{
      {"als", {.n_clusters = 7, .n_init = 2}},
      {"random", {.n_clusters = 7, .init = Seeding::random}},
      {"gd", {.n_clusters = 4, .solver = Solver::gradient_descent, .max_iter = 25}},
      {"minibatch", {.n_clusters = 6, .solver = Solver::minibatch}},
      {"bounded", {.n_clusters = 7, .max_size = 18}},
      {"tight",
       {.n_clusters = 7, .min_size = 17, .max_size = 18, .max_iter = 2, .tol = 0, .refine = false}},
      {"range", {.n_clusters = 2, .refine = false}}};
  for (const auto& entry : jobs) {
    const StoredJob job = [&](Checkpoints& checkpoints) {
      KMeansOptions options = entry.second;
      options.checkpoints = &checkpoints;
      const KMeansResult fit = entry.first == "range"
                                   ? choose_k(MPI_COMM_WORLD, input.rows(), options, 4).best
                                   : kmeans(MPI_COMM_WORLD, input.rows(), options);
      return options.refine ? fit.inertia
                            : std::accumulate(fit.loss_curve.begin(), fit.loss_curve.end(), 0.0);
    };
    const Outcome straight = run(job, "none");
    for_each_sample(entry.first, [&](const fs::path& sample) {
      const Outcome resumed = run(job, sample);
      // Refinements make other trials than those of 0.2, and may end at another fit.
      if (entry.second.refine) {
        CHECK_CLOSE(resumed.result, straight.result, 3);
      } else {
        BOOST_CHECK_EQUAL(resumed.result, straight.result);
      }
      BOOST_CHECK_LT(seeding_steps(resumed), seeding_steps(straight));
    });
  }
}

BOOST_AUTO_TEST_CASE(graph_jobs_keep_their_graph_and_start_from_their_vectors) {
  const Input input = read_points(MPI_COMM_WORLD, stored / "many.csv");
  const Graph graph = neighbor_graph(MPI_COMM_WORLD, input.points()).graph;
  const std::map<std::string, StoredJob> jobs{
      {"spectral",
       [&](Checkpoints& checkpoints) {
         Graph& found = neighbor_graph(MPI_COMM_WORLD, input.points(), {}, checkpoints).graph;
         return spectral(MPI_COMM_WORLD, std::move(found),
                         {.n_clusters = 3, .checkpoints = &checkpoints})
             .spectrum.eigenvalues[2];
       }},
      {"bisect", [&](Checkpoints& checkpoints) {
         return bisect(MPI_COMM_WORLD, graph, {.balance = 0.1, .checkpoints = &checkpoints})
             .spectrum.eigenvalues[1];
       }}};
  for (const auto& entry : jobs) {
    const Outcome straight = run(entry.second, "none");
    for_each_sample(entry.first, [&](const fs::path& sample) {
      const Outcome resumed = run(entry.second, sample);
      CHECK_CLOSE(resumed.result, straight.result, 1e-4);
      BOOST_CHECK(!resumed.steps.contains("finding neighbours"));
      if (sample.extension() == ".eigenvectors")
        BOOST_CHECK_LT(solver_steps(resumed), solver_steps(straight));
    });
  }
}

BOOST_AUTO_TEST_CASE(stored_neighbours_get_their_distances) {
  const Input input = read_points(MPI_COMM_WORLD, stored / "many.csv");
  Checkpoints checkpoints(MPI_COMM_WORLD,
                          {.file = stored / "checkpoints/spectral.graph", .resume = true});
  const Matrix<double> resumed =
      neighbor_graph(MPI_COMM_WORLD, input.points(), {}, checkpoints).distances;
  BOOST_CHECK_EQUAL(resumed.cols, 10);
  BOOST_CHECK(resumed.values == neighbor_graph(MPI_COMM_WORLD, input.points()).distances.values);
}

BOOST_AUTO_TEST_CASE(finished_vectors_need_little_more_work) {
  std::vector<Edge> edges;
  add_path(edges, 0, 2000);
  Checkpoints checkpoints(MPI_COMM_WORLD,
                          {.file = stored / "checkpoints/path.eigenvectors", .resume = true});
  const Spectrum resumed =
      bisect(MPI_COMM_WORLD, graph_of(2000, edges), {.checkpoints = &checkpoints}).spectrum;
  CHECK_CLOSE(resumed.eigenvalues[1], 2 - 2 * std::cos(std::numbers::pi / 2000), 1e-4);
  const Spectrum straight = bisect(MPI_COMM_WORLD, graph_of(2000, edges)).spectrum;
  BOOST_CHECK_LT(resumed.solver_applications, straight.solver_applications);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace rowflock::test
