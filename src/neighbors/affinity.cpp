#include "neighbors/affinity.hpp"

#include <cmath>

#include "comm/halo.hpp"
#include "comm/sums.hpp"
#include "core/counting_sort.hpp"
#include "core/sorted_row.hpp"

namespace rowflock::neighbors {
namespace {

/// A point's own scale is the distance to this neighbour (Zelnik-Manor and Perona). A Gaussian that
/// is sharper by this factor parts shapes that touch.
constexpr Index scale_neighbor = 7;
constexpr double sharpness = 4;
/// Own scales alone would make thin bridges as strong as dense cores, so an edge is also weighed by
/// the density at its ends: in full from this many times the usual one, and never below a floor.
constexpr double sparseness_allowed = 4;
constexpr double least_density = 1e-3;

/// Keeps a far neighbour's edge from underflowing, which would disconnect the graph.
constexpr double least_weight = 1e-6;

/// Each point's own scale, and the geometric mean of those.
std::pair<Buffer<double>, double> scales(const Comm& comm, const Matrix<double>& squares) {
  Buffer<double> own(squares.rows);
  Buffer<double> logs;
  logs.reserve(squares.rows);
  for (Index i = 0; i < squares.rows; ++i) {
    own[i] = std::sqrt(squares(i, std::min(scale_neighbor, squares.cols) - 1));
    if (own[i] > 0) logs.push_back(std::log(own[i]));
  }
  const double usual =
      std::exp(sum_all(comm, logs) / std::max<Index>(1, comm.sum(std::ssize(logs))));
  // A point among its own duplicates has no scale to offer.
  std::ranges::replace(own, 0.0, usual);
  return {std::move(own), usual};
}

double weigh(Affinity affinity, double square, double scale_a, double scale_b, double usual) {
  const auto gaussian = [](double exponent) {
    return std::max<double>(std::exp(static_cast<float>(exponent)), least_weight);
  };
  if (affinity == Affinity::binary) return 1;
  if (affinity == Affinity::gaussian) return gaussian(-square / (usual * usual));
  const double density =
      std::clamp(usual / (sparseness_allowed * std::max(scale_a, scale_b)), least_density, 1.0);
  return density * gaussian(-sharpness * square / (scale_a * scale_b));
}

/// The weight for each entry of the lists, and the reverse of those whose neighbour may not list
/// the point in turn.
std::pair<Buffer<double>, Buffer<Edge>> weigh_lists(const Comm& comm, const Matrix<Index>& lists,
                                                    const Matrix<double>& squares, bool exact,
                                                    Affinity affinity) {
  Buffer<Local> targets;
  const Halo halo(comm, comm.partition(lists.rows), lists.values, targets);
  const Index count = std::ssize(targets);
  auto [own, usual] = scales(comm, squares);
  Buffer<double> known = halo.extended(own);
  Buffer<double> weights;
  comm.agree([&] { weights.resize(count); });
  for (Index i = 0, e = 0; i < lists.rows; ++i) {
    for (const double square : squares.row(i)) {
      __builtin_prefetch(&known[targets[std::min(e + 32, count - 1)]]);
      weights[e] = weigh(affinity, square, own[i], known[targets[e]], usual);
      ++e;
    }
  }
  // A point lists all that are nearer than its last neighbour. Approximate lists promise nothing.
  for (Index i = 0; i < lists.rows; ++i) own[i] = exact ? squares.row(i).back() : 0;
  known = Buffer<double>();
  known = halo.extended(own);
  Buffer<Edge> reversed;
  comm.agree([&] { reversed.resize(count + 1); });
  Index n_reversed = 0;
  for (Index i = 0, e = 0; i < lists.rows; ++i) {
    for (const Index neighbor : lists.row(i)) {
      // Without a branch, which would be a coin toss. A tie is sent too, and dropped if known.
      reversed[n_reversed] = {neighbor, halo.global(i), weights[e]};
      n_reversed += known[targets[e]] <= squares.values[e] ? 1 : 0;
      ++e;
    }
  }
  reversed.resize(n_reversed);
  return {std::move(weights), std::move(reversed)};
}

/// Each row is its point's own list, and the `reversed` edges of points that it does not list.
Graph join(const Matrix<Index>& lists, const Buffer<double>& weights, const Buffer<Edge>& reversed,
           Index first) {
  Buffer<Index> extra(reversed.size());
  const Buffer<Index> starts = counting_sort(
      std::ssize(reversed), lists.rows, [&](Index e) { return reversed[e].from - first; },
      [&](Index e, Index position) { extra[position] = e; });
  Graph graph;
  graph.offsets.reserve(lists.rows + 1);
  graph.neighbors.reserve(weights.size() + reversed.size());
  graph.weights.reserve(graph.neighbors.capacity());
  SortedRow row;
  for (Index i = 0; i < lists.rows; ++i) {
    for (Index j = 0; j < lists.cols; ++j) row.add(lists(i, j), weights[i * lists.cols + j]);
    for (Index e = starts[i]; e < starts[i + 1]; ++e)
      row.add(reversed[extra[e]].to, reversed[extra[e]].weight);
    row.drain([&](Index column, double weight) {
      if (std::ssize(graph.neighbors) > graph.offsets.back() && graph.neighbors.back() == column)
        return;
      graph.neighbors.push_back(column);
      graph.weights.push_back(weight);
    });
    graph.offsets.push_back(std::ssize(graph.neighbors));
  }
  return graph;
}

}  // namespace

Index count_neighbors(const NeighborOptions& options, Index n) {
  if (n < 2) refuse("a graph needs at least 2 points, and there is 1");
  if (options.n_neighbors < 1)
    refuse("`n_neighbors` must be at least 1, not {}", options.n_neighbors);
  return std::min<Index>(options.n_neighbors, n - 1);
}

Graph weigh_neighbors(const Comm& comm, const Matrix<Index>& lists, const Matrix<double>& squares,
                      bool exact, Affinity affinity) {
  const Partition layout = comm.partition(lists.rows);
  auto [weights, reversed] = weigh_lists(comm, lists, squares, exact, affinity);
  reversed = route(comm, reversed, [&](const Edge& e) { return layout.owner(e.from); });
  Graph graph;
  comm.agree([&] { graph = join(lists, weights, reversed, layout.of(comm.rank()).begin); });
  return graph;
}

}  // namespace rowflock::neighbors
