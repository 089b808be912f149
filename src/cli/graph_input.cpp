#include "cli/graph_input.hpp"

#include "cli/nearest.hpp"
#include "cli/report.hpp"
#include "jobs/driver.hpp"
#include "jobs/footprint.hpp"

namespace rowflock::cli {
namespace {

void declare_neighbors(Options& options, NeighborOptions& neighbors) {
  options.section("Neighbours of points");
  options.value("--neighbors", neighbors.n_neighbors, "Neighbours of each point, besides itself");
  options.choice<Search>(
      "--search", neighbors.search,
      {{"auto", Search::automatic}, {"exact", Search::exact}, {"approximate", Search::approximate}},
      "auto is exact where that is quick");
  declare_metric(options, neighbors.metric);
  options.choice<Affinity>(
      "--affinity", neighbors.affinity,
      {{"local", Affinity::local}, {"gaussian", Affinity::gaussian}, {"binary", Affinity::binary}},
      "Edge weights: a Gaussian with each point's own scale, with one scale, or 1");
}

}  // namespace

void GraphInput::declare_points(Options& options) {
  file.declare(options, points_help);
  file.declare_standardize(options);
  file.read.as = Content::points;
  declare_neighbors(options, neighbors);
}

void GraphInput::declare_points_or_graph(Options& options) {
  file.declare(options,
               "A graph (.mtx, .graph, .petsc, .edges, .el) or points (.npy, HDF5, .fvecs, text)");
  file.declare_standardize(options);
  file.declare_graph(options);
  declare_neighbors(options, neighbors);
}

NeighborGraph& GraphInput::connect(const Input& input, LongRun& run) const {
  NeighborOptions options = neighbors;
  options.seed = run.seed();
  NeighborGraph& found = *file.naming_file(
      [&] { return &neighbor_graph(MPI_COMM_WORLD, input.rows(), options, *run.checkpoints()); });
  run.watch().lap(found.seconds);
  tell_recall(found.recall, "neighbours", run);
  if (const Index others = run.comm().sum(input.rows().rows()) - 1;
      others < neighbors.n_neighbors) {
    run.note(fmt::format("each point has only {} others to be its neighbours", others));
  }
  return found;
}

Input GraphInput::load(const Options& options, LongRun& run, Index eigenvectors) {
  file.read.footprint = jobs::graph_footprint(neighbors, eigenvectors);
  file.read.neighbors = neighbors;
  // A search goes on as it began.
  file.read.keep_sparse = !jobs::are_of_dense_points(
      jobs::Driver(MPI_COMM_WORLD, run.checkpoints()).checkpointer()->first_facts());
  file.read.fills_narrow = true;
  Input input = file.load(options, run, neighbors.metric);
  if (file.read.as == Content::distances) {
    options.refuse_any({"--search", "--metric"}, "to distances");
  } else if (std::holds_alternative<Graph>(input.data)) {
    options.refuse_any({"--neighbors", "--search", "--metric", "--affinity"}, file.as_graph());
  } else {
    options.refuse_any({"--symmetrize", "--vertex-names"},
                       fmt::format("to {}, which is read as points; see --as", file.name()));
  }
  if (eigenvectors > 0 && !std::holds_alternative<Graph>(input.data)) {
    const Index n = run.comm().sum(input.rows().rows());
    file.naming_file([&] {
      check_graph_size(MPI_COMM_WORLD, n, n * std::min<Index>(neighbors.n_neighbors, n - 1));
    });
  }
  run.stop_if_finished(input);
  return input;
}

Graph GraphInput::take_graph(Input& input, LongRun& run) const {
  if (auto* given = std::get_if<Graph>(&input.data)) return std::move(*given);
  NeighborGraph& found = connect(input, run);
  found.neighbors = {};
  found.distances = {};
  return std::move(found.graph);
}

std::optional<report::Clustering> GraphInput::explain(const Input& input,
                                                      const Buffer<Label>& labels,
                                                      const std::vector<Index>& sizes,
                                                      Run& run) const {
  if (std::holds_alternative<Graph>(input.data)) return std::nullopt;
  const report::Clustering clustering{input.rows(), labels, sizes, neighbors.metric};
  cli::explain(run, input, clustering, file.scaling);
  return clustering;
}

}  // namespace rowflock::cli
