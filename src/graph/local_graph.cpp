#include "graph/local_graph.hpp"

#include "graph/assemble.hpp"

namespace rowflock {

LocalGraph LocalGraph::checked(const Comm& comm, const Graph& graph) {
  if (is_tidy(comm, graph)) return {comm, graph.offsets, graph.neighbors, graph.weights};
  Graph tidy = tidied(comm, graph, {});
  return {comm, std::move(tidy.offsets), tidy.neighbors, std::move(tidy.weights)};
}

Buffer<double> LocalGraph::degrees() const {
  Buffer<double> sums(rows(), 0.0);
  for (Index v = 0; v < rows(); ++v) {
    for_each_edge(v, [&](Local /*target*/, double weight) { sums[v] += weight; });
  }
  return sums;
}

}  // namespace rowflock
