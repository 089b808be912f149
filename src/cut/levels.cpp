#include "cut/levels.hpp"

#include "comm/sums.hpp"
#include "core/index_map.hpp"
#include "graph/assemble.hpp"

namespace rowflock::cut {
namespace {

/// Small aggregates keep a coarse cut close to the true one. On a lattice these are squares.
constexpr Index founders = 4;
/// The leaves of a hub would all join its aggregate, and make that too heavy to place.
constexpr Index most_members = 12;
/// A part keeps this share of the mean weight, unless the limit lets another take more from it.
/// Even then it keeps something.
constexpr double least_of_mean = 0.6;
constexpr double something = 1e-12;

/// Aggregates are founded within a rank, so a cut along its border would look cheap on coarse
/// levels. Each vertex therefore draws one of its edges by weight, and if that leads to a ghost,
/// joins its group.
void blur_borders(const LocalGraph& graph, Leaders& leaders, Random random) {
  const Leaders before = graph.halo.extended(leaders);
  const Buffer<double> degrees = graph.degrees();
  for (Index v = 0; v < graph.rows(); ++v) {
    double left = random.uniform(graph.halo.global(v)) * degrees[v];
    graph.for_each_ghost_edge(v, [&](Local ghost, double weight) {
      if (left < 0) return;
      left -= weight;
      if (left < 0) leaders[v] = before[ghost];
    });
  }
}

/// Aggregates of bounded size. Those too many for one, and those without edges, are grouped as they
/// come.
Leaders bounded_aggregates(const LocalGraph& graph, Random random) {
  Leaders leaders = aggregate(graph, founders);
  blur_borders(graph, leaders, random);
  IndexMap groups;
  std::vector<std::pair<Index, Index>> leaders_and_sizes;
  for (Index v = 0; v < graph.rows(); ++v) {
    const Local group = groups.number(graph.count_edges(v) > 0 ? leaders[v] : graph.total_rows());
    if (group == std::ssize(leaders_and_sizes)) leaders_and_sizes.emplace_back(leaders[v], 0);
    auto& [leader, size] = leaders_and_sizes[group];
    if (++size > most_members) std::tie(leader, size) = std::pair(graph.halo.global(v), 1);
    leaders[v] = leader;
  }
  if (ratio(graph.comm().sum(std::ssize(leaders_and_sizes)), graph.total_rows()) >
      Hierarchy::stalled) {
    for (Index v = 0; v < graph.rows(); ++v) leaders[v] = graph.halo.global(v) / 2 * 2;
  }
  return leaders;
}

}  // namespace

Index small_level(Hierarchy& hierarchy, Index vertices, Index entries, Random random) {
  for (Index level = 0;; ++level) {
    const LocalGraph& graph = hierarchy.level(level).graph;
    if (graph.total_rows() <= vertices && graph.total_entries() <= entries) return level;
    if (level + 1 == hierarchy.depth())
      hierarchy.add_level(bounded_aggregates(graph, random.stream(level)), false);
  }
}

Levels::Levels(Hierarchy& hierarchy, const Buffer<double>& vertex_weights, Goal goal)
    : hierarchy_(hierarchy), goal_(goal) {
  hierarchy.reorder();
  hierarchy.graph().sort_rows();
  weights_.push_back(hierarchy.to_ordered(vertex_weights));
  total_weight_ = sum_all(hierarchy.graph().comm(), weights_[0]);
}

Index Levels::coarsen_to(Index vertices, Index entries, Random random) {
  const Index top = small_level(hierarchy_, vertices, entries, random);
  weights_.resize(top + 1);
  for (Index level = 1; level <= top; ++level)
    hierarchy_.level(level).aggregates->sum_up(weights_[level - 1], 1, weights_[level]);
  return top;
}

Parts Levels::parts(Index level, Buffer<Label> labels, std::span<const Label> spans) const {
  const LocalGraph& graph = hierarchy_.level(level).graph;
  const double mean = total_weight_ / goal_.n_parts;
  const double vertex = total_weight_ / static_cast<double>(graph.total_rows());
  std::vector<double> limits(goal_.n_parts, goal_.limit);
  for (std::size_t part = 0; level > 0 && part < spans.size(); ++part) {
    // Half of the slack is saved for the splits to come, and a coarse vertex always has room.
    const double slack = std::max((goal_.limit - mean) * (spans[part] + 1) / 2, vertex);
    limits[part] = spans[part] > 0 ? spans[part] * mean + slack : 0;
  }
  const double least = std::clamp(2 * mean - goal_.limit, something * mean, least_of_mean * mean);
  return {graph, weights_[level], std::move(labels), std::move(limits), least / goal_.limit};
}

SmallGraph as_small(const LocalGraph& graph, const Buffer<double>& vertex_weights) {
  Graph whole = replicated(graph.comm(), LocalGraph(graph).global());
  return {std::move(whole.offsets),
          {std::from_range, whole.neighbors},
          std::move(whole.weights),
          graph.comm().concatenate(vertex_weights)};
}

}  // namespace rowflock::cut
