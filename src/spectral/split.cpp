#include "spectral/split.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "comm/sort.hpp"
#include "graph/renumbering.hpp"

namespace rowflock {
namespace {

/// Each own vertex's place when all are sorted by descending entry, then by number.
Buffer<Index> descending_places(const LocalGraph& graph, const Buffer<double>& vector) {
  Buffer<std::pair<double, Index>> keys(graph.rows());
  for (Index v = 0; v < graph.rows(); ++v) keys[v] = {-vector[v], graph.halo.global(v)};
  return order_keys(graph.comm(), keys).positions;
}

/// How many of the first places make the side with the least cut/(a·b).
Index best_ratio_prefix(const LocalGraph& graph, const Buffer<Index>& own_places) {
  // A vertex that joins the prefix closes its edges to earlier places, and opens the others.
  const Buffer<Index> places = graph.halo.extended(own_places);
  Buffer<double> changes(graph.rows(), 0.0);
  for (Index v = 0; v < graph.rows(); ++v) {
    graph.for_each_edge(
        v, [&](Local u, double weight) { changes[v] += places[u] > places[v] ? weight : -weight; });
  }
  const Comm& comm = graph.comm();
  changes = Renumbering(comm, own_places).forward(changes);
  double cut = comm.sum_before(std::accumulate(changes.begin(), changes.end(), 0.0));
  Index size = comm.sum_before(std::ssize(changes));
  const Index n = graph.total_rows();
  double best = std::numeric_limits<double>::infinity();
  Index best_size = n;
  for (const double change : changes) {
    cut += change;
    if (++size == n) break;
    const double ratio = cut / (static_cast<double>(size) * static_cast<double>(n - size));
    if (ratio < best) std::tie(best, best_size) = std::pair(ratio, size);
  }
  return comm.min(comm.min(best) == best ? best_size : n);
}

/// How many of the first places make the side that is nearest to half of the weight.
Index half_weight_prefix(const LocalGraph& graph, const Buffer<Index>& places,
                         const Buffer<double>& vertex_weights) {
  const Comm& comm = graph.comm();
  const Buffer<double> weights = Renumbering(comm, places).forward(vertex_weights);
  const double own = std::accumulate(weights.begin(), weights.end(), 0.0);
  const double half = comm.sum(own) / 2;
  double before = comm.sum_before(own);
  Index size = 0;
  for (const double weight : weights)
    size += std::exchange(before, before + weight) + weight / 2 <= half ? 1 : 0;
  return std::clamp<Index>(comm.sum(size), 1, graph.total_rows() - 1);
}

}  // namespace

Buffer<Label> split_by_sign(const LocalGraph& graph, const Buffer<double>& vector, double error) {
  const Comm& comm = graph.comm();
  const double noise = error / std::sqrt(static_cast<double>(graph.total_rows()));
  const auto is_noise = [&](double entry) { return std::abs(entry) < noise; };
  // Where the vector crosses 0, few entries are that small. Many mean that it lives on a part of
  // the graph, and the rest, to be orthogonal to a constant, lies just on the other side.
  const Index faint = comm.sum(Index{std::ranges::count_if(vector, is_noise)});
  double threshold = 0;
  if (faint > 1 + graph.total_rows() / 50) {
    double lean = 0;
    for (const double entry : vector) lean += entry * std::abs(entry);
    threshold = comm.sum(lean) > 0 ? noise : -noise;
  }
  Buffer<Label> labels(graph.rows());
  for (Index v = 0; v < graph.rows(); ++v) labels[v] = vector[v] >= threshold ? 0 : 1;
  return labels;
}

Buffer<Label> split_in_order(const LocalGraph& graph, const Buffer<double>& vector, Split split,
                             const Buffer<double>& vertex_weights) {
  Buffer<Label> labels(graph.rows());
  const Buffer<Index> places = descending_places(graph, vector);
  const Index high = split == Split::median ? half_weight_prefix(graph, places, vertex_weights)
                                            : best_ratio_prefix(graph, places);
  for (Index v = 0; v < graph.rows(); ++v) labels[v] = places[v] < high ? 0 : 1;
  return labels;
}

}  // namespace rowflock
