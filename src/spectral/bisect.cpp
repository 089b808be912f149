#include <algorithm>
#include <array>
#include <cmath>

#include "comm/sums.hpp"
#include "core/rows.hpp"
#include "cut/balanced_cut.hpp"
#include "graph/locality.hpp"
#include "graph/renumbering.hpp"
#include "spectral/disconnected.hpp"
#include "spectral/split.hpp"

namespace rowflock {
namespace {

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

/// The most that one side may weigh.
double side_limit(double total, double balance) {
  // Fractional weights may sum to less than 1, and one side must never be allowed them all.
  return std::min((1 + balance) * std::ceil(total / 2), total * (1 - 1e-12));
}

/// The residual over the gap to λ₃ bounds the error. This takes that gap to be a tenth of λ₂.
double vector_error(const Spectrum& spectrum) {
  constexpr double most = 1e-3;
  return 10 * spectrum.residuals[1] < most * spectrum.eigenvalues[1]
             ? 10 * spectrum.residuals[1] / spectrum.eigenvalues[1]
             : most;
}

/// Throws ConvergenceError if the vector may be a mixture of several, unless all of those mark
/// groups that are as good as separate.
void check_resolved(const LocalGraph& graph, const BisectResult& result) {
  const Spectrum& s = result.spectrum;
  const bool is_mixture =
      !s.next_eigenvalues.empty() && s.residuals[1] > s.next_eigenvalues[0] / 10;
  const auto is_separate = [&] {
    const std::vector<double> volumes =
        sum_by_label(graph.comm(), graph.degrees(), result.labels, 2);
    return result.cut_weight < 1e-9 * std::ranges::min(volumes);
  };
  if (std::ranges::min(result.sizes) == 0 || (is_mixture && !is_separate()))
    throw ConvergenceError("λ₂ is lost in rounding; the weights span too many orders of magnitude");
}

/// Turns the result's split into the smallest balanced cut found.
void balance(const LocalGraph& graph, const Buffer<double>& weights, Matrix<double> vectors,
             const BisectOptions& options, BisectResult& result) {
  const Comm& comm = graph.comm();
  const double limit = side_limit(sum_all(comm, weights), *options.balance);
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
  const bool halves = options.balance || options.split == Split::median;
  const Buffer<double> weights = halves ? checked_vertex_weights(comm, given) : Buffer<double>();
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
  const Components components =
      find_components_above_rounding(graph, listed_components, weight_rounding(options.laplacian));
  const bool connected = components.count == 1;
  const Label n_pieces = connected ? 1 : 2;
  const Buffer<Label> pieces = pack_components(graph, components, n_pieces);
  watch.lap("components");

  const EmbedRequest request{
      2, options.balance ? 3 : 1, options.laplacian, 0, options.eigen, options.seed, journal};
  Embedding embedding = embed(graph, pieces, n_pieces, request, watch);
  BisectResult result;
  if (connected) {
    result.coordinates =
        take_columns(embedding.vectors, {1, std::min<Index>(3, embedding.vectors.cols)});
  } else {
    result.coordinates = contrast(graph, embedding.vectors, options.laplacian);
  }
  result.fiedler = take_columns(result.coordinates, {0, 1}).values;
  result.spectrum = std::move(embedding.spectrum);

  Matrix<double> vectors =
      connected ? take_columns(embedding.vectors, {1, embedding.vectors.cols}) : result.coordinates;
  Split split = halves ? Split::median : options.split;
  if (!connected && halves &&
      std::ranges::max(sum_by_label(comm, weights, pieces, 2)) >
          side_limit(sum_all(comm, weights), options.balance.value_or(0))) {
    Embedding unfolded = unfold(graph, components, pieces, weights, request, watch);
    vectors = std::move(unfolded.vectors);
    result.spectrum.add_work_of(unfolded.spectrum);
    result.spectrum.eigensolver = unfolded.spectrum.eigensolver;
  } else if (!connected) {
    split = Split::sign;
  }
  const Buffer<double> heights = take_columns(vectors, {0, 1}).values;
  result.labels = split == Split::sign
                      ? split_by_sign(graph, heights, connected ? vector_error(result.spectrum) : 0)
                      : split_in_order(graph, heights, split, weights);
  if (options.balance) {
    watch.lap("split");
    comm.report({"refining the cut"});
    balance(graph, weights, std::move(vectors), options, result);
    watch.lap("refine");
  }
  result.sizes = count_by_label(comm, result.labels, 2);
  result.cut_weight = cut_weight(graph, result.labels);
  if (!halves) check_resolved(graph, result);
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
