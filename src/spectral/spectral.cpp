#include <algorithm>
#include <cmath>
#include <limits>

#include "comm/sums.hpp"
#include "graph/renumbering.hpp"
#include "rowflock/kmeans.hpp"
#include "spectral/embed.hpp"

namespace rowflock {
namespace {

/// How many of the largest components count. The rest are strays: far smaller than a cluster
/// should be, they would each use one up.
Label count_major(const Components& components, Index n, Label k) {
  const double least = std::min(0.1 * static_cast<double>(n) / k, std::sqrt(n) / 2);
  Label major = 0;
  Index covered = 0;
  for (const auto& entry : components.largest) {
    // Strays are the exception: they never make up most of the graph.
    if (static_cast<double>(entry.size) < least && covered >= std::max<Index>(n / 2, k)) break;
    covered += entry.size;
    ++major;
  }
  return major;
}

Buffer<Label> cluster_rows(const Comm& comm, Matrix<double> rows, const SpectralOptions& options) {
  for (Index v = 0; options.laplacian == Laplacian::symmetric && v < rows.rows; ++v) {
    double square = 0;
    for (const double entry : rows.row(v)) square += entry * entry;
    for (double& entry : rows.row(v)) entry = square > 0 ? entry / std::sqrt(square) : 0;
  }
  return kmeans(comm.raw(), rows, {.n_clusters = options.n_clusters, .seed = options.seed}).labels;
}

void number_by_first_vertex(const LocalGraph& graph, Buffer<Label>& labels, Label k) {
  std::vector<Index> first(k, std::numeric_limits<Index>::max());
  for (Index v = graph.rows() - 1; v >= 0; --v) first[labels[v]] = graph.halo.global(v);
  graph.comm().allreduce(first, MPI_MIN);
  Buffer<Label> order = iota<Label>(k);
  std::ranges::sort(order, {}, [&](Label label) { return first[label]; });
  std::vector<Label> number(k);
  for (Label i = 0; i < k; ++i) number[order[i]] = i;
  for (Label& label : labels) label = number[label];
}

}  // namespace

SpectralResult spectral(MPI_Comm caller, const Graph& given, const SpectralOptions& options) {
  Stopwatch watch;
  const Comm comm(caller);
  const LocalGraph graph = LocalGraph::checked(comm, given);
  const Label k = options.n_clusters;
  if (k < 1) refuse("k must be at least 1, not {}", k);
  if (k > graph.total_rows()) refuse("k = {} exceeds the {} vertices", k, graph.total_rows());
  watch.lap("prepare");
  const Components components = find_components(graph, std::max(k, 1024));
  const Label major = count_major(components, graph.total_rows(), k);
  const EmbedRequest request{k, options.laplacian, options.eigen, options.seed};
  watch.lap("components");

  SpectralResult result;
  Embedding embedding;
  if (major >= k) {
    result.labels = pack_components(graph, components, k);
    embedding = embed(graph, result.labels, k, request);
  } else {
    const Buffer<Label> places = components.places();
    const auto is_major = [&](Label place) { return place >= 0 && place < major; };
    Index next = comm.sum_before(Index{std::ranges::count_if(places, is_major)});
    Buffer<Index> numbers(graph.rows());
    for (Index v = 0; v < graph.rows(); ++v) numbers[v] = is_major(places[v]) ? next++ : -1;
    const Renumbering without_strays(comm, std::move(numbers));

    embedding = embed(without_strays.apply(graph), without_strays.forward(places), major, request);
    watch.lap("eigensolve");
    const Buffer<Label> labels = cluster_rows(comm, embedding.vectors, options);
    const std::vector<Index> sizes = count_by_label(comm, labels, k);
    const auto largest = static_cast<Label>(std::ranges::max_element(sizes) - sizes.begin());
    result.labels = without_strays.backward(labels, 1, largest);
    embedding.vectors.values = without_strays.backward(embedding.vectors.values, k, 0.0);
    embedding.vectors.rows = graph.rows();
  }
  number_by_first_vertex(graph, result.labels, k);
  result.embedding = std::move(embedding.vectors);
  result.spectrum = std::move(embedding.spectrum);
  result.sizes = count_by_label(comm, result.labels, k);
  result.graph = facts_of(graph, components);
  watch.lap("assign");
  result.seconds = watch.phases();
  return result;
}

}  // namespace rowflock
