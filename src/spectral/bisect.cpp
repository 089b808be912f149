#include <algorithm>
#include <array>
#include <cmath>

#include "comm/sums.hpp"
#include "core/rows.hpp"
#include "cut/balanced_cut.hpp"
#include "graph/locality.hpp"
#include "graph/renumbering.hpp"
#include "spectral/embed.hpp"
#include "spectral/split.hpp"

namespace rowflock {
namespace {

/// From the null vectors of two sides, the one combination that is orthogonal to the null vector
/// of the whole graph.
Matrix<double> contrast(const LocalGraph& graph, const Matrix<double>& sides, Laplacian laplacian) {
  const Buffer<double> degrees = graph.degrees();
  std::array<double, 2> overlaps{0, 0};
  for (Index v = 0; v < graph.rows(); ++v) {
    const double mass = laplacian == Laplacian::unnormalized || degrees[v] == 0 ? 1 : degrees[v];
    const double whole = laplacian == Laplacian::symmetric ? std::sqrt(mass) : mass;
    for (const int side : {0, 1}) overlaps[side] += sides(v, side) * whole;
  }
  graph.comm().allreduce(overlaps);
  Matrix<double> vector(graph.rows(), 1);
  for (Index v = 0; v < graph.rows(); ++v) {
    vector(v, 0) = sides(v, 0) / overlaps[0] - sides(v, 1) / overlaps[1];
  }
  standardize_columns(graph.comm(), vector);
  return vector;
}

Buffer<double> checked_vertex_weights(const Comm& comm, const Graph& graph) {
  Buffer<double> weights = graph.vertex_weights;
  if (!comm.any(!weights.empty())) weights.assign(graph.rows(), 1);
  const auto is_usable = [](double weight) { return weight >= 0 && weight <= 1e100; };
  if (comm.any(std::ssize(weights) != graph.rows() || !std::ranges::all_of(weights, is_usable)) ||
      sum_all(comm, weights) == 0) {
    refuse("every vertex needs a weight from 0 to 1e100, and not all of them 0");
  }
  return weights;
}

/// Turns the result's split into the smallest balanced cut found.
void balance(const LocalGraph& graph, const Buffer<double>& weights, Matrix<double> vectors,
             const BisectOptions& options, BisectResult& result) {
  const Comm& comm = graph.comm();
  const double total = sum_all(comm, weights);
  // Fractional weights may sum to less than 1, and one side must never be allowed them all.
  const double limit = std::min((1 + *options.balance) * std::ceil(total / 2), total * (1 - 1e-12));
  const Random random(options.seed);
  result.cut_before = cut_weight(graph, result.labels);
  if (auto numbers = find_locality(graph).numbers) {
    const Renumbering renumbering(comm, std::move(*numbers));
    const LocalGraph reordered = renumbering.apply(graph);
    vectors.values = renumbering.forward(vectors.values, vectors.cols);
    vectors.rows = reordered.rows();
    const Buffer<double> moved_weights = renumbering.forward(weights);
    result.labels =
        renumbering.backward(cut::balanced_cut(reordered, moved_weights, vectors,
                                               renumbering.forward(result.labels), limit, random),
                             1, 0);
  } else {
    result.labels = cut::balanced_cut(graph, weights, vectors, result.labels, limit, random);
  }

  // Label 0 stays with the side on which the Fiedler vector is higher.
  const std::vector<double> heights = sum_by_label(comm, result.fiedler, result.labels, 2);
  for (Label& label : result.labels) label = heights[0] < heights[1] ? 1 - label : label;
  result.side_weights = sum_by_label(comm, weights, result.labels, 2);
  if (std::ranges::max(result.side_weights) > limit) {
    refuse(
        "no split was found with each side at most {:.9g} in vertex weight; the nearest has "
        "{:.9g}, "
        "so raise --balance",
        limit, std::ranges::max(result.side_weights));
  }
}

}  // namespace

BisectResult bisect(MPI_Comm caller, const Graph& given, const BisectOptions& options) {
  Stopwatch watch;
  const Comm comm(caller);
  check_graph_size(caller, comm.sum(given.rows()), comm.sum(std::ssize(given.neighbors)));
  LocalGraph graph = LocalGraph::checked(comm, given);
  const Index n = graph.total_rows();
  if (n < 2) refuse("a graph needs at least 2 vertices to be split, and this has {}", n);
  if (!(options.balance.value_or(0) >= 0))
    refuse("--balance must be 0 or more, not {}", *options.balance);
  const Buffer<double> weights =
      options.balance ? checked_vertex_weights(comm, given) : Buffer<double>();
  Journal* const journal = Checkpoints::journal(options.checkpoints);
  const auto identity = identify(journal, "a bisection", [&] {
    const std::string split =
        options.balance
            ? fmt::format("--balance {}", *options.balance)
            : fmt::format("--split {}",
                          std::array{"sign", "median", "sweep"}[static_cast<int>(options.split)]);
    return split + '\n' + eigen_facts(comm, given, options.laplacian, options.eigen, options.seed);
  });
  watch.lap("prepare");
  comm.report({"finding components"});
  const Components components = find_components(graph, 1024);
  const bool connected = components.count == 1;
  const Label n_pieces = connected ? 1 : 2;
  const Buffer<Label> pieces = pack_components(graph, components, n_pieces);
  watch.lap("components");

  Embedding embedding = embed(
      graph, pieces, n_pieces,
      {2, options.balance ? 3 : 1, options.laplacian, 0, options.eigen, options.seed, journal},
      watch);
  BisectResult result;
  if (connected) {
    result.coordinates =
        take_columns(embedding.vectors, {1, std::min<Index>(3, embedding.vectors.cols)});
  } else {
    result.coordinates = contrast(graph, embedding.vectors, options.laplacian);
  }
  result.fiedler = take_columns(result.coordinates, {0, 1}).values;
  result.spectrum = std::move(embedding.spectrum);

  const Split split = options.balance ? Split::median : options.split;
  result.labels = split_vector(graph, result.fiedler, connected ? split : Split::sign);
  if (options.balance) {
    watch.lap("split");
    comm.report({"refining the cut"});
    const Range columns{connected ? 1 : 0, embedding.vectors.cols};
    balance(graph, weights, take_columns(embedding.vectors, columns), options, result);
    watch.lap("refine");
  }
  result.sizes = count_by_label(comm, result.labels, 2);
  if (std::ranges::min(result.sizes) == 0) {
    throw ConvergenceError("λ₂ is lost in rounding; the weights span too many orders of magnitude");
  }
  result.cut_weight = cut_weight(graph, result.labels);
  result.cut_size = 2 * result.cut_weight;
  if (options.laplacian == Laplacian::unnormalized) {
    const double lambda =
        std::max(0.0, result.spectrum.eigenvalues[1] - result.spectrum.residuals[1]);
    result.lower_bound = lambda * static_cast<double>(result.sizes[0]) *
                         static_cast<double>(result.sizes[1]) / static_cast<double>(n);
  }
  result.graph = facts_of(graph, components);
  watch.lap("split");
  result.seconds = watch.phases();
  return result;
}

}  // namespace rowflock
