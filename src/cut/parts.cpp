#include "cut/parts.hpp"

namespace rowflock::cut {

std::vector<double> Parts::loads() const {
  std::vector<double> sums(count(), 0.0);
  // Summing a run of one part at a time keeps the sum in a register.
  for (Index v = 0; v < graph.rows();) {
    const Label part = labels[v];
    double sum = 0;
    for (; v < graph.rows() && labels[v] == part; ++v) sum += weights[v];
    sums[part] += sum;
  }
  comm().allreduce(sums);
  return sums;
}

std::vector<double> Parts::rooms() const {
  std::vector<double> left = loads();
  std::ranges::transform(limits, left, left.begin(), std::minus());
  return left;
}

Quality Parts::quality() const {
  double cut = 0;
  for (Index v = 0; v < graph.rows(); ++v) {
    double leaving = 0;
    graph.for_each_edge(v, [&](Local u, double weight) {
      leaving += weight * static_cast<int>(labels[u] > labels[v]);
    });
    cut += leaving;
  }
  return {.overload = overload_of(rooms()), .cut = comm().sum(cut)};
}

Buffer<Local> Parts::boundary() const {
  Buffer<Local> vertices;
  for (Local v = 0; v < graph.rows(); ++v) {
    if (is_on_boundary(v)) vertices.push_back(v);
  }
  return vertices;
}

Index Parts::count_entries(std::span<const Local> vertices) const {
  Index entries = 0;
  for (const Local v : vertices) entries += graph.count_edges(v);
  return comm().sum(entries);
}

}  // namespace rowflock::cut
