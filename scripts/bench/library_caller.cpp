// Times one job through the library, on data in memory, and prints the best seconds of a few calls.
// Usage: library_caller JOB FILE K

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <print>
#include <rowflock/rowflock.hpp>

using namespace rowflock;

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  MPI_Init(&argc, &argv);
  MPI_Comm comm = MPI_COMM_WORLD;
  const std::string job = argv[1];
  const Input input = read_input(comm, argv[2]);
  const Label k = std::stoi(argv[3]);
  const bool on_points = std::holds_alternative<Points>(input.data);
  const KMeansResult fit =
      on_points ? kmeans(comm, input.rows(), {.n_clusters = k}) : KMeansResult();
  const std::vector<Index> labels(fit.labels.begin(), fit.labels.end());
  const Index n = std::accumulate(fit.sizes.begin(), fit.sizes.end(), Index{0});
  const auto cluster = [&](KMeansOptions options) {
    options.n_clusters = k;
    return [&, options] { kmeans(comm, input.rows(), options); };
  };
  const std::map<std::string, std::function<void()>> jobs{
      {"als", cluster({})},
      {"minibatch", cluster({.solver = Solver::minibatch})},
      {"gd", cluster({.solver = Solver::gradient_descent})},
      {"cosine", cluster({.metric = Metric::cosine})},
      {"size bounds", cluster({.max_size = n * 11 / 10 / k})},
      {"predict", [&] { predict(comm, input.rows(), fit.centers); }},
      {"score", [&] { score_points(comm, input.rows(), labels); }},
      {"graph", [&] { neighbor_graph(comm, input.points()); }},
      {"spectral",
       [&] { spectral(comm, neighbor_graph(comm, input.points()).graph, {.n_clusters = k}); }},
      {"bisect", [&] { bisect(comm, input.graph()); }},
      {"balance", [&] { bisect(comm, input.graph(), {.balance = 0.03}); }},
      {"generate", [&] { make_blobs(comm, {n, input.rows().dim(), k}); }}};

  double best = 1e9;
  double spent = 0;
  for (int call = 0; call < 5 && spent < 1; ++call) {
    MPI_Barrier(comm);
    const double start = MPI_Wtime();
    jobs.at(job)();
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, comm);
    best = std::min(best, seconds);
    spent += seconds;
  }
  std::println("{:g}", best);
  MPI_Finalize();
}
