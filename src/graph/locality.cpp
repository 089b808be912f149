#include "graph/locality.hpp"

#include <algorithm>
#include <array>
#include <queue>

#include "core/index_map.hpp"
#include "core/random.hpp"
#include "graph/assemble.hpp"
#include "graph/coarsen.hpp"

namespace rowflock {
namespace {

bool is_well_ordered(const LocalGraph& graph) {
  constexpr Index within_cache = 16384;
  Index long_edges = 0;
  for (Index v = 0; v < graph.rows(); ++v) {
    graph.for_each_edge(v, [&](Local u, double /*weight*/) {
      long_edges += u >= graph.rows() || std::abs(u - v) > within_cache ? 1 : 0;
    });
  }
  return 10 * graph.comm().sum(long_edges) <= graph.comm().sum(std::ssize(graph.targets));
}

/// The cell of each own vertex and ghost, by breadth-first search from all seeds at once.
Buffer<Label> grow_cells(const LocalGraph& graph, Label n_cells) {
  struct Claim {
    Index vertex;
    Index cell;
  };
  const Halo& halo = graph.halo;
  Buffer<Label> cells(halo.n_local(), -1);
  Buffer<Local> frontier;
  Buffer<Local> next;
  const auto claim = [&](Claim c) {
    const auto v = static_cast<Local>(c.vertex - halo.mine().begin);
    if (!halo.mine().contains(c.vertex) || cells[v] >= 0) return;
    cells[v] = static_cast<Label>(c.cell);
    next.push_back(v);
  };
  for (Label cell = 0; cell < n_cells; ++cell)
    claim({Random(0).below(cell, graph.total_rows()), cell});

  constexpr int max_rounds = 4096;
  for (int round = 0; round < max_rounds && graph.comm().any(!next.empty()); ++round) {
    frontier.swap(next);
    next.clear();
    Buffer<Claim> elsewhere;
    for (Index i = 0; i < std::ssize(frontier); ++i) {
      graph.prefetch_edges(frontier, i);
      const Local v = frontier[i];
      graph.for_each_edge(v, [&](Local u, double /*weight*/) {
        if (cells[u] >= 0) return;
        cells[u] = cells[v];
        u < graph.rows() ? next.push_back(u) : elsewhere.push_back({halo.global(u), cells[v]});
      });
    }
    for (const Claim c :
         route(graph.comm(), elsewhere, [&](Claim e) { return halo.layout().owner(e.vertex); }))
      claim(c);
  }
  for (Index v = 0; v < graph.rows(); ++v) {
    if (cells[v] < 0)
      cells[v] = static_cast<Label>(halo.global(v) / ceil_div(graph.total_rows(), n_cells));
  }
  halo.update(cells.data());
  return cells;
}

/// Recursive bisection: each half is grown from the rim, always by the cell most tied to it.
class CellOrder {
 public:
  explicit CellOrder(const Graph& cells) : cells_(cells), pull_(cells.rows(), outside) {}

  void arrange(std::span<Label> part) {
    if (part.size() <= 2) return;
    grow(part);
    std::ranges::reverse(part);
    grow(part);
    arrange(part.first(part.size() / 2));
    arrange(part.subspan(part.size() / 2));
  }

 private:
  static constexpr double outside = -1;

  /// Reorders `part` as it is reached from its first cell. Earlier ties count for more, which
  /// keeps the grown region round.
  void grow(std::span<Label> part) {
    std::priority_queue<std::pair<double, Label>> queue;
    for (const Label cell : part) pull_[cell] = 0;
    std::vector<Label> reached;
    double urgency = 1;
    for (const Label start : part) {
      for (queue.emplace(0, start); !queue.empty();) {
        const Label cell = queue.top().second;
        queue.pop();
        if (std::exchange(pull_[cell], outside) == outside) continue;
        reached.push_back(cell);
        urgency *= 1 - 32.0 / (64 + std::ssize(part));
        for (Index e = cells_.offsets[cell]; e < cells_.offsets[cell + 1]; ++e) {
          const auto other = static_cast<Label>(cells_.neighbors[e]);
          if (pull_[other] != outside)
            queue.emplace(pull_[other] += urgency * cells_.weights[e], other);
        }
      }
    }
    std::ranges::copy(reached, part.begin());
  }

  const Graph& cells_;
  std::vector<double> pull_;
};

/// How many edges join each pair of cells, on every rank.
Graph cell_graph(const LocalGraph& graph, const Buffer<Label>& cells, Label n_cells) {
  IndexMap pairs;
  Buffer<Edge> edges;
  for (Index v = 0; v < graph.rows(); ++v) {
    graph.for_each_edge(v, [&](Local u, double /*weight*/) {
      if (cells[u] == cells[v]) return;
      const Local pair = pairs.number(Index{cells[v]} * n_cells + cells[u]);
      if (pair == std::ssize(edges)) edges.push_back({cells[v], cells[u], 0});
      ++edges[pair].weight;
    });
  }
  const Comm& comm = graph.comm();
  return replicated(
      comm, compress(comm, Partition::even(n_cells, comm.size()), std::move(edges), Repeats::add));
}

}  // namespace

Locality find_locality(const LocalGraph& graph) {
  if (is_well_ordered(graph)) return {};
  const Comm& comm = graph.comm();
  const auto n_cells = static_cast<Label>(
      std::clamp<Index>(graph.total_rows() / 1024, 16 * comm.size(), 4096 + 16 * comm.size()));
  const Buffer<Label> cells = grow_cells(graph, n_cells);

  // Every sixteenth vertex shows well enough how many edges leave their cells.
  std::array<Index, 2> leaving_and_all{0, 0};
  for (Index v = 0; v < graph.rows(); v += 16) {
    graph.for_each_edge(
        v, [&](Local u, double /*weight*/) { leaving_and_all[0] += cells[u] != cells[v] ? 1 : 0; });
    leaving_and_all[1] += graph.offsets[v + 1] - graph.offsets[v];
  }
  comm.allreduce(leaving_and_all);
  if (graph.total_rows() > 256 * Index{n_cells} && 10 * leaving_and_all[0] > 7 * leaving_and_all[1])
    return {false, {}};

  Buffer<Label> order = iota<Label>(n_cells);
  CellOrder(cell_graph(graph, cells, n_cells)).arrange(order);
  std::vector<Index> next(n_cells, 0);
  for (Index v = 0; v < graph.rows(); ++v) ++next[cells[v]];
  std::vector<Index> sizes = next;
  comm.allreduce(sizes);
  comm.sum_before(std::span(next));
  Index start = 0;
  for (const Label cell : order) next[cell] += std::exchange(start, start + sizes[cell]);
  Buffer<Index> numbers(graph.rows());
  for (Index v = 0; v < graph.rows(); ++v) numbers[v] = next[cells[v]]++;
  return {true, std::move(numbers)};
}

}  // namespace rowflock
