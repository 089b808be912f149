#include "partitioning/picture.hpp"

#include "cut/levels.hpp"
#include "cut/small_graph.hpp"

namespace rowflock::partitioning {
namespace {

constexpr Index sample_size = 2000;
/// Every rank holds a level of up to this size.
constexpr Index most_vertices = 12'000;
constexpr Index most_entries = 800'000;
constexpr Index n_pivots = 12;

/// Each pivot is the vertex farthest from those before. Other components lie just beyond its reach.
Matrix<double> distances_from_pivots(const cut::SmallGraph& whole) {
  const Index n = std::ssize(whole.offsets) - 1;
  Matrix<double> distances(n, n_pivots, -1.0);
  std::vector<double> nearest(n, static_cast<double>(n));
  for (Index j = 0; j < n_pivots; ++j) {
    std::vector reached{static_cast<Local>(std::ranges::max_element(nearest) - nearest.begin())};
    distances(reached[0], j) = 0;
    whole.search(reached, [&](Local u, Local from) {
      const bool is_new = distances(u, j) < 0;
      if (is_new) distances(u, j) = distances(from, j) + 1;
      return is_new;
    });
    for (Index v = 0; v < n; ++v) {
      if (distances(v, j) < 0) distances(v, j) = distances(reached.back(), j) + 1;
      nearest[v] = std::min(nearest[v], distances(v, j));
    }
  }
  return distances;
}

}  // namespace

void draw_sample(Hierarchy& hierarchy, const Buffer<Label>& labels, PartitionResult& result) {
  const LocalGraph& graph = hierarchy.graph();
  const Index top = cut::small_level(hierarchy, most_vertices, most_entries, Random(0));
  const LocalGraph& small = hierarchy.level(top).graph;
  const Matrix<double> distances = distances_from_pivots(cut::as_small(small));
  Buffer<Local> ancestors = iota(small.rows(), small.halo.mine().begin);
  for (Index level = top; level > 0; --level)
    ancestors = hierarchy.level(level).aggregates->project(ancestors);

  Buffer<Local> rows;
  for (Index v = 0; v < graph.rows(); ++v) {
    if (Random(0).uniform(graph.halo.global(v)) > ratio(sample_size, graph.total_rows())) continue;
    rows.push_back(ancestors[v]);
    result.sample_labels.push_back(labels[v]);
  }
  result.sample = take_rows(distances, rows);
}

}  // namespace rowflock::partitioning
