#include "graph/symmetry.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include "comm/exchange.hpp"
#include "core/random.hpp"
#include "graph/assemble.hpp"

namespace rowflock {
namespace {

/// Wide enough for a matrix that was computed in float32, or printed with six digits.
constexpr double rounding_tolerance = 1e-5;

std::uint64_t fingerprint(Index low, Index high, double weight) {
  return scramble(scramble(static_cast<std::uint64_t>(low) * 0x9e3779b97f4a7c15ULL + high) +
                  std::bit_cast<std::uint64_t>(weight));
}

/// The entry in a row with ascending columns, or 0.
double entry(const Graph& graph, Index row, Index column) {
  const auto end = graph.neighbors.begin() + graph.offsets[row + 1];
  const auto at = std::lower_bound(graph.neighbors.begin() + graph.offsets[row], end, column);
  return at != end && *at == column ? graph.weights[at - graph.neighbors.begin()] : 0;
}

}  // namespace

void check_structure(const Graph& graph) {
  const bool fits =
      !graph.offsets.empty() && graph.offsets.front() == 0 &&
      std::ranges::is_sorted(graph.offsets) &&
      graph.offsets.back() == std::ssize(graph.neighbors) &&
      graph.neighbors.size() == graph.weights.size() &&
      (graph.vertex_weights.empty() || std::ssize(graph.vertex_weights) == graph.rows());
  if (!fits) refuse("the graph's offsets, neighbours and weights do not fit together");
}

bool is_tidy(const Comm& comm, const Graph& graph, Index base) {
  comm.agree([&] { check_structure(graph); });
  const Partition layout = comm.partition(graph.rows());
  const Index first = layout.of(comm.rank()).begin;
  const Range vertices{0, layout.total()};
  // An entry and its twin cancel in this sum, which spares sending one to the other.
  std::uint64_t asymmetry = 0;
  bool orderly = true;
  comm.agree([&] {
    for (Index row = first; row < first + graph.rows(); ++row) {
      Index previous = -1;
      for (Index e = graph.offsets[row - first]; e < graph.offsets[row - first + 1]; ++e) {
        const Index column = graph.neighbors[e];
        if (!vertices.contains(column)) {
          refuse("vertex {} has the neighbour {}, but there are {} vertices", row + base,
                 column + base, vertices.end);
        }
        if (column != row) check_weight(row + base, column + base, graph.weights[e]);
        orderly = orderly && column > previous && column != row && graph.weights[e] != 0;
        previous = column;
        const std::uint64_t print =
            fingerprint(std::min(row, column), std::max(row, column), graph.weights[e]);
        asymmetry += row < column ? print : -print;
      }
    }
  });
  return comm.sum(asymmetry) == 0 && !comm.any(!orderly);
}

Graph tidied(const Comm& comm, const Graph& graph, SymmetryRule rule) {
  const Partition layout = comm.partition(graph.rows());
  const Index first = layout.of(comm.rank()).begin;
  Buffer<Edge> entries = entries_of(graph, first);
  std::erase_if(entries, [](const Edge& e) { return e.from == e.to; });
  const Graph given = compress(comm, layout, std::move(entries), Repeats::add);

  entries = entries_of(given, first);
  for (Edge& e : entries) e.weight /= 2;
  mirror(entries);
  Graph mean = compress(comm, layout, std::move(entries), Repeats::add);
  mean.vertex_weights = graph.vertex_weights;
  if (rule.symmetrize) return mean;

  comm.agree([&] {
    for (const Edge& e : entries_of(given, first)) {
      const double twin = 2 * entry(mean, e.from - first, e.to) - e.weight;
      if (e.weight - twin <= rounding_tolerance * e.weight + std::numeric_limits<double>::min())
        continue;
      refuse(
          "W is not symmetric: the edge ({0}, {1}) has weight {2:.9g}, but ({1}, {0}) {3}; "
          "`symmetrize` takes the mean of the two",
          e.from + rule.base, e.to + rule.base, e.weight,
          twin <= 0 ? "is missing" : fmt::format("has {:.9g}", twin));
    }
  });
  return mean;
}

}  // namespace rowflock
