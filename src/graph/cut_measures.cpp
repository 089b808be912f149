#include "graph/cut_measures.hpp"

#include "comm/sums.hpp"

namespace rowflock {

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

Index communication_volume(const LocalGraph& graph, const Buffer<Label>& labels, Label k) {
  const Buffer<Label> all = graph.halo.extended(labels);
  std::vector<Index> last_seen_from(k, -1);
  Index volume = 0;
  for (Index v = 0; v < graph.rows(); ++v) {
    graph.for_each_edge(v, [&](Local u, double /*weight*/) {
      if (all[u] != all[v] && all[u] >= 0 && all[v] >= 0 &&
          std::exchange(last_seen_from[all[u]], v) != v)
        ++volume;
    });
  }
  return graph.comm().sum(volume);
}

std::vector<Index> first_vertices(const LocalGraph& graph, std::span<const Label> labels, Label k) {
  std::vector<Index> firsts(k, no_vertex);
  for (Index v = graph.rows() - 1; v >= 0; --v) {
    if (labels[v] >= 0) firsts[labels[v]] = graph.halo.global(v);
  }
  graph.comm().allreduce(firsts, MPI_MIN);
  return firsts;
}

}  // namespace rowflock
