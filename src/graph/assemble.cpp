#include "graph/assemble.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "comm/exchange.hpp"
#include "core/counting_sort.hpp"
#include "core/random.hpp"
#include "core/rows.hpp"

namespace rowflock {

void check_weight(Index from, Index to, double weight) {
  if (weight >= 0 && weight <= largest_weight) return;
  refuse("the edge ({}, {}) has weight {}; weights must be {}", from, to, weight,
         weight < 0 ? "zero or positive, not negative" : "finite and at most 1e100");
}

Graph compress(const Comm& comm, const Partition& layout, Buffer<Edge> entries, Repeats repeats) {
  const Range mine = layout.of(comm.rank());
  // Most entries are usually at home already, and need not pass through the exchange.
  Buffer<Edge> leaving;
  std::erase_if(entries, [&](const Edge& e) {
    if (!mine.contains(e.from)) leaving.push_back(e);
    return !mine.contains(e.from);
  });
  Buffer<Edge> arrived = route(comm, leaving, [&](const Edge& e) { return layout.owner(e.from); });
  leaving = Buffer<Edge>();

  Graph graph;
  comm.agree([&] {
    const Index stayed = std::ssize(entries);
    const Index count = stayed + std::ssize(arrived);
    const auto at = [&](Index i) -> const Edge& {
      return i < stayed ? entries[i] : arrived[i - stayed];
    };
    graph.neighbors.resize(count);
    graph.weights.resize(count);
    graph.offsets = counting_sort(
        count, mine.size(), [&](Index i) { return at(i).from - mine.begin; },
        [&](Index i, Index position) {
          graph.neighbors[position] = at(i).to;
          graph.weights[position] = at(i).weight;
        });

    std::vector<std::pair<Index, double>> row;
    Index kept = 0;
    for (Index i = 0; i < mine.size(); ++i) {
      row.clear();
      for (Index e = std::exchange(graph.offsets[i], kept); e < graph.offsets[i + 1]; ++e) {
        if (graph.weights[e] != 0) row.emplace_back(graph.neighbors[e], graph.weights[e]);
      }
      std::ranges::sort(row);
      for (const auto& [column, weight] : row) {
        if (kept > graph.offsets[i] && graph.neighbors[kept - 1] == column) {
          graph.weights[kept - 1] =
              weight + (repeats == Repeats::add ? graph.weights[kept - 1] : 0);
        } else {
          graph.neighbors[kept] = column;
          graph.weights[kept++] = weight;
        }
      }
    }
    graph.offsets.back() = kept;
    graph.neighbors.resize(kept);
    graph.weights.resize(kept);
  });
  return graph;
}

void mirror(Buffer<Edge>& edges) {
  std::erase_if(edges, [](const Edge& e) { return e.from == e.to; });
  const std::size_t count = edges.size();
  edges.resize(2 * count);
  for (std::size_t i = 0; i < count; ++i) {
    edges[count + i] = {edges[i].to, edges[i].from, edges[i].weight};
  }
}

Buffer<Edge> entries_of(const Graph& graph, Index first_row) {
  Buffer<Edge> entries(graph.neighbors.size());
  for (Index i = 0; i < graph.rows(); ++i) {
    for (Index e = graph.offsets[i]; e < graph.offsets[i + 1]; ++e) {
      entries[e] = {first_row + i, graph.neighbors[e], graph.weights[e]};
    }
  }
  return entries;
}

GraphView::operator Graph() const {
  Graph graph;
  std::visit([&](auto given) { graph.offsets.assign(given.begin(), given.end()); }, offsets);
  if (graph.offsets.empty()) return {};
  const Range used{graph.offsets.front(), graph.offsets.back()};
  for (Index& offset : graph.offsets) offset -= used.begin;
  const auto copy_used = [&](auto given, auto& into) {
    if (used.begin >= 0 && used.size() >= 0 && used.end <= std::ssize(given))
      into.assign(given.begin() + used.begin, given.begin() + used.end);
  };
  std::visit([&](auto given) { copy_used(given, graph.neighbors); }, neighbors);
  std::visit(
      [&](auto given) {
        given.empty() ? graph.weights.assign(graph.neighbors.size(), 1)
                      : copy_used(given, graph.weights);
      },
      weights);
  graph.vertex_weights.assign(vertex_weights.begin(), vertex_weights.end());
  return graph;
}

Graph graph_from_edges(MPI_Comm caller, Index n_vertices, Buffer<Edge> edges) {
  const Comm comm(caller);
  comm.agree([&] {
    if (n_vertices < 0) refuse("the number of vertices is negative");
    for (const Edge& e : edges) {
      if (std::min(e.from, e.to) < 0 || std::max(e.from, e.to) >= n_vertices) {
        refuse("the edge ({}, {}) is outside the {} vertices", e.from, e.to, n_vertices);
      }
      if (e.from != e.to) check_weight(e.from, e.to, e.weight);
    }
    mirror(edges);
  });
  return compress(comm, Partition::even(n_vertices, comm.size()), std::move(edges),
                  Repeats::largest);
}

Graph replicated(const Comm& comm, const Graph& graph) {
  return {row_offsets(comm.concatenate(row_lengths(graph.offsets))),
          comm.concatenate(graph.neighbors), comm.concatenate(graph.weights),
          comm.concatenate(graph.vertex_weights)};
}

}  // namespace rowflock
