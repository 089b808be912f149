#include "cli/input.hpp"

#include <fmt/format.h>

#include <cmath>

#include "cli/advice.hpp"
#include "core/rows.hpp"
#include "jobs/driver.hpp"
#include "jobs/footprint.hpp"
#include "points/blocks.hpp"
#include "report/summary_keys.hpp"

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

std::string as_graph(const InputOptions& file) {
  return fmt::format("to {}, which is read as a graph", file.name());
}

}  // namespace

void InputOptions::declare(Options& options, const std::string& help) {
  options.section("Input");
  options.files("input", paths, help + ". Several files are read as one");
  declare_table(options);
}

void InputOptions::follow(const Preparation& earlier, const Options& options) {
  read.as = Content::points;
  read.like = earlier.reading.like;
  if (!options.given("--missing")) read.missing = earlier.reading.missing;
  if (!options.given("--transpose")) read.transpose = earlier.reading.transpose;
  read.means = earlier.reading.means;
  read.keep_sparse = !earlier.scaling || earlier.scaling->keeps_zeros();
  scaling = earlier.scaling;
}

Input InputOptions::load(const Options& options, Run& run, Metric metric) {
  read.columns = split_columns(columns);
  if (!memory.empty()) read.memory = parse_size("--memory", memory);
  Input input = read_input(MPI_COMM_WORLD, paths, read);
  run.watch().lap(input.seconds);
  if (!input.is_delimited_text) {
    const std::string reason = fmt::format("to {}, which is no table of text", name());
    options.refuse_any({"--header", "--delimiter", "--comments"}, reason);
    if (!decimal_serves_other_file) options.refuse_any({"--decimal"}, reason);
  }
  if (std::holds_alternative<Graph>(input.data)) {
    const bool is_table = read.as == Content::similarity || read.as == Content::distances;
    const bool is_edge_list = !is_table && input.ids.index() != 0 &&
                              (input.format != Format::h5 || read.as == Content::edges);
    if (read.as == Content::distances) options.refuse_any({"--symmetrize"}, "to distances");
    if (!is_table) options.refuse_any({"--id-column"}, as_graph(*this));
    if (!is_table && !is_edge_list) options.refuse_any({"--columns"}, as_graph(*this));
    options.refuse_any({is_edge_list ? "--symmetrize" : "--vertex-names", "--missing",
                        "--standardize", "--transpose"},
                       as_graph(*this));
    run.adopt(name(), input);
    return input;
  }
  if (!read.like && read.columns.empty())
    run.comm().agree([&] { advise(input, !standardize, run); });
  if (read.transpose) run[key::transposed] = true;
  if (standardize || scaling) naming_file([&] { scale(input, run); });
  if (metric == Metric::cosine && read.missing == Missing::drop) {
    const Index before = input.rows().rows();
    run.comm().agree([&] { drop_zero_rows(input); });
    if (const Index zeros = run.comm().sum(before - input.rows().rows()); zeros > 0)
      input.notes.push_back(fmt::format("{} row{} of zeros left out, for lack of a direction",
                                        zeros, zeros > 1 ? "s" : ""));
  }
  run.adopt(name(), input);
  return input;
}

void InputOptions::scale(Input& input, Run& run) {
  if (!scaling) scaling = standardization(MPI_COMM_WORLD, input.rows());
  scale_rows(input, *scaling);
  run[key::standardization] = {{"offsets", scaling->offsets}, {"scales", scaling->scales}};
  run.watch().lap("standardize");
}

void InputOptions::declare_standardize(Options& options) {
  options.flag("--standardize", standardize, "Give each column the mean 0 and the variance 1");
}

void InputOptions::declare_memory(Options& options) {
  options.value("--memory", memory,
                "The most that a rank may hold, as 400M or 4G (default: its share of the node)");
}

void InputOptions::declare_graph(Options& options) {
  options.choice<Content>("--as", read.as,
                          {{"points", Content::points},
                           {"similarity", Content::similarity},
                           {"distances", Content::distances},
                           {"edges", Content::edges}},
                          "What the file holds (default: by its extension)");
  options.flag("--vertex-names", read.vertex_names,
               "Take an edge list's vertices as text (default: as they look)");
  options.flag("--symmetrize", read.symmetrize, "Take (W + Wᵀ)/2 of an asymmetric matrix");
}

void InputOptions::declare_table(Options& options) {
  options.choice<bool>("--header", read.header, {{"yes", true}, {"no", false}},
                       "Whether a table's first row names the columns (default: as it looks)");
  options.choice<char>("--decimal", read.decimal, {{".", '.'}, {",", ','}},
                       "A table's decimal mark (default: as it looks)");
  options.choice<char>(
      "--delimiter", read.delimiter,
      {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"bar", '|'}, {"blanks", ' '}},
      "What parts a table's cells (default: as it looks)");
  options.choice<bool>(
      "--comments", read.comments, {{"yes", true}, {"no", false}},
      "Whether lines that start with # are comments (default: unless they fit the table)");
  options.value("--columns", columns, "Features by name or position from 1, as in x,y or 2-5,8");
  options.value("--id-column", read.id_column,
                "The column of IDs, or /DATASET (default: id, index or an unnamed first)");
  options.choice<Missing>(
      "--missing", read.missing,
      {{"error", Missing::refuse}, {"drop", Missing::drop}, {"mean", Missing::mean}},
      "drop leaves incomplete rows out, and labels them −1; mean fills each gap");
  options.flag("--transpose", read.transpose, "The file's columns are the rows");
}

void declare_metric(Options& options, Metric& metric) {
  options.choice<Metric>("--metric", metric,
                         {{"euclidean", Metric::euclidean}, {"cosine", Metric::cosine}},
                         "Distance between points");
}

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
  run["search"] = found.recall ? "approximate" : "exact";
  if (found.recall) {
    run["recall"] = *found.recall;
    run.show("neighbours", fmt::format("approximate, recall {:.3f} on a sample", *found.recall));
  }
  if (const Index others = run.comm().sum(input.rows().rows()) - 1;
      others < neighbors.n_neighbors) {
    run.note(fmt::format("each point has only {} others to be its neighbours", others));
  }
  return found;
}

Input GraphInput::load(const Options& options, LongRun& run, Index eigenvectors) {
  file.read.footprint = jobs::graph_footprint(neighbors, eigenvectors);
  file.read.neighbors = neighbors;
  // Directions depend on the shift that sparse rows cannot take, and a search goes on as it began.
  file.read.keep_sparse =
      !(file.standardize && neighbors.metric == Metric::cosine) &&
      !jobs::are_of_dense_points(
          jobs::Driver(MPI_COMM_WORLD, run.checkpoints()).checkpointer()->first_facts());
  file.read.fills_narrow = true;
  Input input = file.load(options, run, neighbors.metric);
  if (file.read.as == Content::distances) {
    options.refuse_any({"--search", "--metric"}, "to distances");
  } else if (std::holds_alternative<Graph>(input.data)) {
    options.refuse_any({"--neighbors", "--search", "--metric", "--affinity"}, as_graph(file));
  } else {
    options.refuse_any({"--symmetrize", "--vertex-names"},
                       fmt::format("to {}, which is read as points; see --as", file.name()));
  }
  run.stop_if_finished(input);
  return input;
}

Graph GraphInput::take_graph(Input& input, LongRun& run) const {
  if (auto* given = std::get_if<Graph>(&input.data)) return std::move(*given);
  const Index n = run.comm().sum(input.rows().rows());
  file.naming_file([&] {
    check_graph_size(MPI_COMM_WORLD, n, n * std::min<Index>(neighbors.n_neighbors, n - 1));
  });
  NeighborGraph& found = connect(input, run);
  found.neighbors = {};
  found.distances = {};
  return std::move(found.graph);
}

bool GraphInput::explain(const Input& input, const Buffer<Label>& labels,
                         const std::vector<Index>& sizes, Run& run) const {
  if (std::holds_alternative<Graph>(input.data)) return false;
  run.explain(input, {input.rows(), labels, sizes, neighbors.metric}, file.scaling);
  return true;
}

void declare_eigen_options(Options& options, Laplacian& laplacian, EigenOptions& eigen) {
  options.choice<Laplacian>("--laplacian", laplacian,
                            {{"unnormalized", Laplacian::unnormalized},
                             {"symmetric", Laplacian::symmetric},
                             {"random-walk", Laplacian::random_walk}},
                            "D − W, or one normalized by the degrees");
  options.value("--eigen-tol", eigen.tol, "Largest ‖Lv − λv‖ as a fraction of λ");
  options.flag("--plain", eigen.plain,
               "Krylov-Schur alone, without reordering or a preconditioner");
}

void describe(const GraphFacts& graph, const Spectrum& spectrum, Run& run) {
  run["edges"] = graph.edges;
  run["components"] = graph.components;
  run["component_sizes"] = graph.component_sizes;
  run["eigensolver"] = spectrum.eigensolver;
  run["applications"] = {{"warm_start", spectrum.start_applications},
                         {"krylov_schur", spectrum.solver_applications},
                         {"lobpcg", spectrum.lobpcg_applications}};
  run["multigrid_levels"] = spectrum.levels;
  run[key::eigenvalues] = spectrum.eigenvalues;
  if (!spectrum.next_eigenvalues.empty()) run[key::next_eigenvalues] = spectrum.next_eigenvalues;
  run["residuals"] = spectrum.residuals;
  run.show("graph", fmt::format("{} vertices, {} edges", graph.vertices, graph.edges));
  if (graph.components > 1) {
    run.show("components",
             fmt::format("{}, of sizes {}", graph.components, first_few(graph.component_sizes)));
  }
  run.show("eigenvalues", first_few(spectrum.eigenvalues));
}

}  // namespace rowflock::cli
