#include "graph/local_graph.hpp"

#include "core/sorted_row.hpp"
#include "graph/assemble.hpp"
#include "graph/symmetry.hpp"

namespace rowflock {

LocalGraph LocalGraph::checked(const Comm& comm, Graph graph) {
  return {comm, is_tidy(comm, graph) ? std::move(graph) : tidied(comm, graph, {})};
}

Graph LocalGraph::global() && {
  Buffer<Index> neighbors(targets.size());
  std::ranges::transform(targets, neighbors.begin(), [&](Local u) { return halo.global(u); });
  return {std::move(offsets), std::move(neighbors), std::move(weights)};
}

void LocalGraph::sort_rows() {
  SortedRow row;
  for (Index v = 0; v < rows(); ++v) {
    if (std::is_sorted(targets.begin() + offsets[v], targets.begin() + offsets[v + 1])) continue;
    for_each_edge(v, [&](Local target, double weight) { row.add(target, weight); });
    Index e = offsets[v];
    row.drain([&](Index target, double weight) {
      targets[e] = static_cast<Local>(target);
      weights[e++] = weight;
    });
  }
}

Buffer<double> LocalGraph::degrees() const {
  Buffer<double> sums(rows(), 0.0);
  for (Index v = 0; v < rows(); ++v) {
    for_each_edge(v, [&](Local /*target*/, double weight) { sums[v] += weight; });
  }
  return sums;
}

Buffer<double> LocalGraph::heaviest_edges() const {
  Buffer<double> heaviest(rows(), 0.0);
  for (Index v = 0; v < rows(); ++v) {
    for_each_edge(
        v, [&](Local /*target*/, double weight) { heaviest[v] = std::max(heaviest[v], weight); });
  }
  return heaviest;
}

}  // namespace rowflock
