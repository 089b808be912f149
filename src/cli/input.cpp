#include "cli/input.hpp"

#include <fmt/core.h>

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

void InputOptions::declare(Options& options, const std::string& help) {
  options.section("Input");
  options.required("input", path, help);
  declare_table(options);
}

Input InputOptions::load_points(Run& run, bool keep_sparse) const {
  ReadOptions options = read;
  options.keep_sparse = keep_sparse;
  Input input = read_points(MPI_COMM_WORLD, path, options);
  run.adopt(path, input);
  return input;
}

void InputOptions::declare_graph(Options& options) {
  options.choice<Content>(
      "--as", read.as,
      {{"points", Content::points}, {"similarity", Content::similarity}, {"edges", Content::edges}},
      "What the file holds (default: by its extension)");
  options.flag("--symmetrize", read.symmetrize, "Take (W + Wᵀ)/2 of an asymmetric matrix");
}

void InputOptions::declare_table(Options& options) {
  options.choice<bool>("--header", read.header, {{"yes", true}, {"no", false}},
                       "Whether a table's first row names the columns (default: as it looks)");
  options.choice<char>("--decimal", read.decimal, {{".", '.'}, {",", ','}},
                       "A table's decimal mark (default: as it looks)");
}

void declare_metric(Options& options, Metric& metric) {
  options.choice<Metric>("--metric", metric,
                         {{"euclidean", Metric::euclidean}, {"cosine", Metric::cosine}},
                         "Distance between points");
}

void GraphInput::declare_points(Options& options) {
  file.declare(options, "Points: .npy, delimited text or .mtx");
  declare_neighbors(options, neighbors);
}

void GraphInput::declare_points_or_graph(Options& options) {
  file.declare(options, "A graph (.mtx, .graph, .petsc, .edges, .el) or points (.npy, text)");
  file.declare_graph(options);
  declare_neighbors(options, neighbors);
}

NeighborGraph GraphInput::connect(const Input& input, Run& run) const {
  NeighborOptions options = neighbors;
  options.seed = run.seed();
  NeighborGraph found =
      file.naming_file([&] { return neighbor_graph(MPI_COMM_WORLD, input.points(), options); });
  run.watch().lap(found.seconds);
  run["search"] = found.recall ? "approximate" : "exact";
  if (found.recall) {
    run["recall"] = *found.recall;
    run.show("neighbours", fmt::format("approximate, recall {:.3f} on a sample", *found.recall));
  }
  if (found.neighbors.cols < neighbors.n_neighbors) {
    run.note(
        fmt::format("each point has only {} others to be its neighbours", found.neighbors.cols));
  }
  return found;
}

std::pair<Graph, std::optional<Points>> GraphInput::load(const Invocation& invocation,
                                                         Run& run) const {
  Input input = read_input(MPI_COMM_WORLD, file.path, file.read);
  run.adopt(file.path, input);
  if (Graph* graph = std::get_if<Graph>(&input.data)) {
    invocation.options.refuse_any({"--neighbors", "--search", "--metric", "--affinity"},
                                  fmt::format("to {}, which is read as a graph", file.path));
    return {std::move(*graph), std::nullopt};
  }
  invocation.options.refuse_any({"--symmetrize"},
                                fmt::format("to {}, which is read as points; see --as", file.path));
  Graph graph = connect(input, run).graph;
  return {std::move(graph), std::move(std::get<Points>(input.data))};
}

void declare_eigen_options(Options& options, Laplacian& laplacian, EigenOptions& eigen) {
  options.choice<Laplacian>("--laplacian", laplacian,
                            {{"unnormalized", Laplacian::unnormalized},
                             {"symmetric", Laplacian::symmetric},
                             {"random-walk", Laplacian::random_walk}},
                            "D − W, or one normalized by the degrees");
  options.value("--eigen-tol", eigen.tol, "Largest ‖Lv − λv‖ as a fraction of λ");
  options.flag("--plain", eigen.plain, "Krylov-Schur alone, without reordering or a warm start");
}

void describe(const GraphFacts& graph, const Spectrum& spectrum, Run& run) {
  run["edges"] = graph.edges;
  run["components"] = graph.components;
  run["component_sizes"] = graph.component_sizes;
  run["eigensolver"] = spectrum.eigensolver;
  run["applications"] = {{"warm_start", spectrum.start_applications},
                         {"krylov_schur", spectrum.solver_applications}};
  run["multigrid_levels"] = spectrum.levels;
  run["eigenvalues"] = spectrum.eigenvalues;
  run["residuals"] = spectrum.residuals;
  run.show("graph", fmt::format("{} vertices, {} edges", graph.vertices, graph.edges));
  if (graph.components > 1) {
    run.show("components",
             fmt::format("{}, of sizes {}", graph.components, first_few(graph.component_sizes)));
  }
  run.show("eigenvalues", first_few(spectrum.eigenvalues));
}

}  // namespace rowflock::cli
