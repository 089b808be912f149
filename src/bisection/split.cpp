#include "bisection/split.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "comm/sort.hpp"

namespace rowflock::bisection {
namespace {

/// An entry is noise if it is below the usual size times this many tolerances, and this part at
/// most.
constexpr double noise_tolerances = 10;
constexpr double most_noise = 1e-3;
/// Where the vector crosses 0, less than this share of the entries is noise.
constexpr double plateau_share = 0.02;

/// Each own vertex's place when all are sorted by descending entry, then by number.
Buffer<Index> descending_places(const Comm& comm, const Buffer<double>& vector) {
  Buffer<std::pair<double, Index>> keys(vector.size());
  const Index first = comm.sum_before(std::ssize(vector));
  for (Index v = 0; v < std::ssize(vector); ++v) keys[v] = {-vector[v], first + v};
  return order_keys(comm, keys).positions;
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

Buffer<Label> split_by_sign(const Comm& comm, const Buffer<double>& vector, double tolerance) {
  std::array<double, 2> squares{0, 0};
  for (const double entry : vector) squares[entry < 0 ? 1 : 0] += entry * entry;
  comm.allreduce(squares);
  const Index n = comm.sum(std::ssize(vector));
  const double noise = std::min(noise_tolerances * tolerance, most_noise) *
                       std::sqrt((squares[0] + squares[1]) / static_cast<double>(n));
  const Index faint =
      std::ranges::count_if(vector, [&](double entry) { return std::abs(entry) < noise; });
  // A vector that lives on a part of the graph is orthogonal to a constant only if the plateau of
  // the rest lies just on the other side of 0.
  const bool has_plateau = ratio(comm.sum(faint) - 1, n) > plateau_share;
  const double threshold = !has_plateau ? 0 : squares[1] > 2 * squares[0] ? -noise : noise;
  Buffer<Label> labels(vector.size());
  for (std::size_t v = 0; v < vector.size(); ++v) labels[v] = vector[v] >= threshold ? 0 : 1;
  return labels;
}

Buffer<Label> split_in_order(const Hierarchy& hierarchy, const Buffer<double>& vector, Split split,
                             const Buffer<double>& vertex_weights) {
  const LocalGraph& graph = hierarchy.graph();
  const Buffer<Index> places = descending_places(graph.comm(), vector);
  const Index high = split == Split::median
                         ? half_weight_prefix(graph, places, vertex_weights)
                         : best_ratio_prefix(graph, hierarchy.to_ordered(places));
  Buffer<Label> labels(vector.size());
  for (std::size_t v = 0; v < vector.size(); ++v) labels[v] = places[v] < high ? 0 : 1;
  return labels;
}

}  // namespace rowflock::bisection
