#include <algorithm>
#include <array>
#include <cmath>

#include "comm/sums.hpp"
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

}  // namespace

BisectResult bisect(MPI_Comm caller, const Graph& given, const BisectOptions& options) {
  Stopwatch watch;
  const Comm comm(caller);
  LocalGraph graph = LocalGraph::checked(comm, given);
  const Index n = graph.total_rows();
  if (n < 2) refuse("a graph needs at least 2 vertices to be split, and this has {}", n);
  watch.lap("prepare");
  const Components components = find_components(graph, 1024);
  const bool connected = components.count == 1;
  const Label n_pieces = connected ? 1 : 2;
  const Buffer<Label> pieces = pack_components(graph, components, n_pieces);
  watch.lap("components");

  Embedding embedding = embed(graph, pieces, n_pieces,
                              {2, 0, options.laplacian, 0, options.eigen, options.seed}, watch);
  BisectResult result;
  if (connected) {
    for (Index v = 0; v < graph.rows(); ++v) result.fiedler.push_back(embedding.vectors(v, 1));
  } else {
    result.fiedler = contrast(graph, embedding.vectors, options.laplacian).values;
  }
  result.spectrum = std::move(embedding.spectrum);

  result.labels = split_vector(graph, result.fiedler, connected ? options.split : Split::sign);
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
