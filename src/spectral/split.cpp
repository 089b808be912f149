#include "spectral/split.hpp"

#include <utility>

#include "comm/sort.hpp"
#include "comm/sums.hpp"

namespace rowflock {
namespace {

/// Each own vertex's place when all are sorted by descending entry, then by number.
Buffer<Index> descending_places(const LocalGraph& graph, const Buffer<double>& vector) {
  Buffer<std::pair<double, Index>> keys(graph.rows());
  for (Index v = 0; v < graph.rows(); ++v) keys[v] = {-vector[v], graph.halo.global(v)};
  return order_keys(graph.comm(), keys).positions;
}

}  // namespace

Buffer<Label> split_vector(const LocalGraph& graph, const Buffer<double>& vector, Split split) {
  Buffer<Label> labels(graph.rows());
  if (split == Split::sign) {
    for (Index v = 0; v < graph.rows(); ++v) labels[v] = vector[v] >= 0 ? 0 : 1;
    return labels;
  }
  const Buffer<Index> places = descending_places(graph, vector);
  const Index high = ceil_div(graph.total_rows(), 2);
  for (Index v = 0; v < graph.rows(); ++v) labels[v] = places[v] < high ? 0 : 1;
  return labels;
}

double cut_weight(const LocalGraph& graph, const Buffer<Label>& labels) {
  const Buffer<Label> all = graph.halo.extended(labels);
  std::vector<double> cut;
  for (Index v = 0; v < graph.rows(); ++v) {
    graph.for_each_edge(v, [&](Local target, double weight) {
      if (all[v] < all[target]) cut.push_back(weight);
    });
  }
  return sum_all(graph.comm(), cut);
}

}  // namespace rowflock
