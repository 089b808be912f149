#include "graph/coarsen.hpp"
#include "core/rows.hpp"
#include "core/with_width.hpp"
#include "graph/assemble.hpp"

#include <algorithm>

namespace rowflock {

std::pair<Buffer<Index>, Index> number_groups(const LocalGraph& graph, Leaders leaders) {
  Buffer<Local> local;
  const Halo known(graph.comm(), graph.halo.layout(), leaders, local);
  Buffer<double> numbers(known.n_local(), 0.0);
  for (const Local leader : local) numbers[leader] = 1;
  known.accumulate(numbers.data());
  const std::span own = std::span(numbers).first(graph.rows());
  const Index count = std::ssize(own) - std::ranges::count(own, 0.0);
  auto next = static_cast<double>(graph.comm().sum_before(count));
  for (double& number : own) {
    if (number > 0) number = next++;
  }
  known.update(numbers.data());
  for (Index v = 0; v < graph.rows(); ++v) leaders[v] = static_cast<Index>(numbers[local[v]]);
  return {std::move(leaders), count};
}

void Aggregates::sum_up(std::span<const double> fine, Index width, Buffer<double>& coarse) const {
  const Index rows = std::ssize(fine) / width;
  coarse.assign(halo.n_local() * width, 0.0);
  with_width(width, [&](auto w) {
    for (Index v = 0; v < rows; ++v) {
      for (Index j = 0; j < w; ++j) coarse[parents[v] * w + j] += fine[v * w + j];
    }
  });
  halo.accumulate(coarse.data(), width);
  coarse.resize(halo.n_own() * width);
}

void Aggregates::add_down(Buffer<double>& coarse, Index width, double factor,
                          std::span<double> fine) const {
  const Index rows = std::ssize(fine) / width;
  coarse.resize(halo.n_local() * width);
  halo.update(coarse.data(), width);
  with_width(width, [&](auto w) {
    for (Index v = 0; v < rows; ++v) {
      for (Index j = 0; j < w; ++j) fine[v * w + j] += factor * coarse[parents[v] * w + j];
    }
  });
}

Graph contract(const LocalGraph& graph, const Aggregates& groups) {
  const Halo& known = groups.halo;
  GroupEdges edges(graph, graph.rows(), groups.parents, known.n_local());
  Buffer<Edge> leaving;
  for (Index group = known.n_own(); group < known.n_local(); ++group) {
    edges.for_each_edge(group, [&](Local other, double weight) {
      leaving.push_back({known.global(group), known.global(other), weight});
    });
  }
  // What members on other ranks add to the rows of the own groups.
  Graph added = compress(graph.comm(), known.layout(), std::move(leaving), Repeats::add);

  Graph coarse;
  coarse.offsets.reserve(known.n_own() + 1);
  coarse.neighbors.reserve(graph.targets.size() + added.neighbors.size());
  coarse.weights.reserve(coarse.neighbors.capacity());
  const auto append = [&](Index column, double weight) {
    coarse.neighbors.push_back(column);
    coarse.weights.push_back(weight);
  };
  for (Index group = 0; group < known.n_own(); ++group) {
    const auto first = added.neighbors.begin() + added.offsets[group];
    const auto last = added.neighbors.begin() + added.offsets[group + 1];
    edges.for_each_edge(group, [&](Local other, double weight) {
      const auto same = std::lower_bound(first, last, known.global(other));
      if (same == last || *same != known.global(other)) return append(known.global(other), weight);
      added.weights[same - added.neighbors.begin()] += weight;
    });
    for (Index e = added.offsets[group]; e < added.offsets[group + 1]; ++e)
      append(added.neighbors[e], added.weights[e]);
    coarse.offsets.push_back(std::ssize(coarse.neighbors));
  }
  coarse.weights.shrink_to_fit();
  return coarse;
}

}  // namespace rowflock
