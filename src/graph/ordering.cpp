#include "graph/ordering.hpp"

#include <algorithm>
#include <array>
#include <queue>
#include <ranges>

#include "comm/sums.hpp"
#include "core/index_map.hpp"
#include "core/random.hpp"
#include "graph/assemble.hpp"
#include "graph/breadth_first.hpp"
#include "graph/coarsen.hpp"
#include "graph/label_pairs.hpp"

namespace rowflock {
namespace {

/// An order is good enough if few edges leave the rank or span more vertices than stay in cache.
constexpr Index within_cache = 16384;
constexpr double few_long_edges = 0.1;
/// A cell fits the nearest cache. Every rank holds the graph of the cells, and needs several.
constexpr Index cell_vertices = 1024;
constexpr Index most_cells = 4096;
constexpr Index cells_per_rank = 16;
/// A cell may touch all others, and their graph would then grow with the square of the ranks.
constexpr Index most_ties = 32;
/// What lies further from every source, as on a long path, is dealt out by its number.
constexpr int most_rounds = 4096;
/// No order helps if most edges leave even cells of this size. A sample of the vertices shows that.
constexpr Index large_cell = 256;
constexpr double most_edges = 0.7;
constexpr Index sample_stride = 16;
/// The pull of a cell fades by about e to the minus this while a part is grown.
constexpr double fading = 32;

bool is_well_ordered(const LocalGraph& graph) {
  Index long_edges = 0;
  for (Index v = 0; v < graph.rows(); ++v) {
    graph.for_each_edge(v, [&](Local u, double /*weight*/) {
      long_edges += u >= graph.rows() || std::abs(u - v) > within_cache ? 1 : 0;
    });
  }
  long_edges = graph.comm().sum(long_edges);
  return long_edges == 0 || ratio(long_edges, graph.total_entries()) <= few_long_edges;
}

/// The cell of each own vertex and ghost, by breadth-first search from all seeds at once.
Buffer<Label> grow_cells(const LocalGraph& graph, Label n_cells) {
  const Halo& halo = graph.halo;
  BreadthFirst search{graph};
  for (Label cell = 0; cell < n_cells; ++cell)
    search.reach(Random(0).below(cell, graph.total_rows()), cell);
  for (int round = 0; round < most_rounds && graph.comm().any(!search.frontier.empty()); ++round)
    search.advance();
  Buffer<Label> cells = std::move(search.marks);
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
        urgency *= 1 - fading / (2 * fading + static_cast<double>(part.size()));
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

/// How many edges join each cell to those that it is most tied to, on every rank.
Graph cell_graph(const LocalGraph& graph, const Buffer<Label>& cells, Label n_cells) {
  LabelPairs pairs(n_cells);
  for (Index v = 0; v < graph.rows(); ++v) {
    graph.for_each_edge(v, [&](Local u, double /*weight*/) {
      if (cells[u] != cells[v]) pairs.add(cells[v], cells[u], 1);
    });
  }
  const Comm& comm = graph.comm();
  const Graph all = std::move(pairs).summed(comm);
  Graph strongest;
  for (Index cell = 0; cell < all.rows(); ++cell) {
    auto ties =
        std::views::iota(all.offsets[cell], all.offsets[cell + 1]) | std::ranges::to<std::vector>();
    std::ranges::stable_sort(ties, std::greater(), [&](Index e) { return all.weights[e]; });
    for (const Index e : ties | std::views::take(most_ties)) {
      strongest.neighbors.push_back(all.neighbors[e]);
      strongest.weights.push_back(all.weights[e]);
    }
    strongest.offsets.push_back(std::ssize(strongest.neighbors));
  }
  return replicated(comm, strongest);
}

}  // namespace

VertexOrder find_ordering(const LocalGraph& graph) {
  if (is_well_ordered(graph)) return {};
  const Comm& comm = graph.comm();
  const auto n_cells = static_cast<Label>(
      std::clamp<Index>(graph.total_rows() / cell_vertices, cells_per_rank * comm.size(),
                        most_cells + cells_per_rank * comm.size()));
  const Buffer<Label> cells = grow_cells(graph, n_cells);

  std::array<Index, 2> leaving_and_all{0, 0};
  for (Index v = 0; v < graph.rows(); v += sample_stride) {
    graph.for_each_edge(
        v, [&](Local u, double /*weight*/) { leaving_and_all[0] += cells[u] != cells[v] ? 1 : 0; });
    leaving_and_all[1] += graph.count_edges(v);
  }
  comm.allreduce(leaving_and_all);
  if (graph.total_rows() > large_cell * n_cells &&
      ratio(leaving_and_all[0], leaving_and_all[1]) > most_edges)
    return {false, {}};

  Buffer<Label> order = iota<Label>(n_cells);
  CellOrder(cell_graph(graph, cells, n_cells)).arrange(order);
  std::vector<Index> next(n_cells, 0);
  for (Index v = 0; v < graph.rows(); ++v) ++next[cells[v]];
  const std::vector<Index> sizes = totals_and_starts(comm, next);
  Index start = 0;
  for (const Label cell : order) next[cell] += std::exchange(start, start + sizes[cell]);
  Buffer<Index> numbers(graph.rows());
  for (Index v = 0; v < graph.rows(); ++v) numbers[v] = next[cells[v]]++;
  return {true, std::move(numbers)};
}

}  // namespace rowflock
