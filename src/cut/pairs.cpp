#include "cut/pairs.hpp"

#include "core/index_map.hpp"
#include "cut/improve.hpp"
#include "cut/pieces.hpp"
#include "graph/assemble.hpp"
#include "graph/breadth_first.hpp"
#include "graph/label_pairs.hpp"

namespace rowflock::cut {
namespace {

using Pair = std::array<Label, 2>;

/// A part takes turns with so many of its neighbours, those with the heaviest boundaries first.
constexpr int most_turns = 16;
/// A band takes layers of a part until it has this share of its weight, within limits of time and
/// memory. A few large parts may share more layers.
constexpr double reach = 0.1;
constexpr int most_layers = 16;
constexpr int layers_of_all_parts = 96;
constexpr double most_entries = 1e6;
/// Beyond this share of the entries, the boundary leaves no room for bands.
constexpr double most_boundary = 0.5;

/// The pairs of parts that touch, in turns within which no part comes twice.
std::vector<std::vector<Pair>> schedule(const Parts& parts, std::span<const Local> boundary) {
  const Comm& comm = parts.comm();
  LabelPairs ties(parts.count());
  for (const Local v : boundary) {
    const Label own = parts.labels[v];
    parts.graph.for_each_edge(v, [&](Local u, double weight) {
      if (parts.labels[u] > own) ties.add(own, parts.labels[u], weight);
    });
  }
  const Buffer<Edge> edges = entries_of(std::move(ties).summed(comm),
                                        even_share(parts.count(), comm.rank(), comm.size()).begin);
  std::vector<std::vector<Pair>> turns(most_turns);
  std::vector<unsigned> taken(parts.count(), 0);
  for (const Edge& edge : comm.highest(std::vector(edges.begin(), edges.end()),
                                       Index{most_turns / 2} * parts.count(), &Edge::weight)) {
    const int turn = std::countr_one(taken[edge.from] | taken[edge.to]);
    if (turn >= most_turns) continue;
    turns[turn].push_back({static_cast<Label>(edge.from), static_cast<Label>(edge.to)});
    taken[edge.from] |= 1U << turn;
    taken[edge.to] |= 1U << turn;
  }
  std::erase_if(turns, [](const auto& pairs) { return pairs.empty(); });
  return turns;
}

Pieces grow_bands(const Parts& parts, std::span<const Local> boundary,
                  const std::vector<Pair>& pairs, std::span<const double> loads) {
  const LocalGraph& graph = parts.graph;
  Pieces bands{.count = static_cast<Label>(pairs.size()), .terminals = pairs};
  std::vector<Label> band_of(parts.count(), -1);
  for (Label band = 0; band < bands.count; ++band)
    band_of[pairs[band][0]] = band_of[pairs[band][1]] = band;
  BreadthFirst search{graph};
  for (const Local v : boundary) {
    const Label own = parts.labels[v];
    if (band_of[own] < 0) continue;
    const Label mate = pairs[band_of[own]][0] + pairs[band_of[own]][1] - own;
    bool touches = false;
    graph.for_each_edge(v, [&](Local u, double /*weight*/) { touches |= parts.labels[u] == mate; });
    if (touches) search.reach(graph.halo.global(v), own);
  }
  // The weight and the entries that each part has given.
  Matrix<double> given(parts.count(), 2, 0.0);
  for (int layer = 0; layer < std::max(most_layers, layers_of_all_parts / parts.count()); ++layer) {
    if (layer > 0)
      search.advance([&](Local u, Label part) {
        return parts.labels[u] == part && given(part, 0) < reach * loads[part];
      });
    Matrix<double> added(parts.count(), 2, 0.0);
    for (const Local v : search.frontier) {
      added(parts.labels[v], 0) += parts.weights[v];
      added(parts.labels[v], 1) += static_cast<double>(graph.count_edges(v));
    }
    parts.comm().allreduce(added.values);
    if (std::ranges::max(added.values) == 0) break;
    std::ranges::transform(given.values, added.values, given.values.begin(), std::plus());
    std::erase_if(search.frontier,
                  [&](Local v) { return given(parts.labels[v], 1) > most_entries; });
    for (const Local v : search.frontier) {
      bands.members.push_back(v);
      bands.piece_of.push_back(band_of[parts.labels[v]]);
    }
  }
  return bands;
}

void improve_band(const Parts& parts, std::span<const double> loads, Pair pair, SmallGraph& band,
                  Buffer<Label>& labels) {
  Sides sides(band.size());
  for (Local v = 0; v < band.size(); ++v)
    sides[v] = v < n_terminals ? v : labels[v] == pair[1] ? 1 : 0;
  const std::array<double, 2> inside = loads_of(band, sides);
  Limits limits{};
  for (const Label side : {0, 1}) {
    const Label part = pair[side];
    const Label mate = pair[1 - side];
    band.vertex_weights[side] = std::max(0.0, loads[part] - inside[side]);
    const double spared = std::max(0.0, loads[mate] - parts.least_share * parts.limits[mate]);
    limits[side] = std::min(parts.limits[part], loads[part] + spared);
  }
  if (!cut_band(band, sides, limits)) return;
  for (Local v = 0; v < band.size(); ++v) labels[v] = pair[sides[v]];
}

}  // namespace

bool refine_pairs(Parts& parts) {
  const Buffer<Local> boundary = parts.boundary();
  if (const Index entries = parts.count_entries(boundary);
      entries > std::llround(most_boundary * static_cast<double>(parts.graph.total_entries())))
    return false;
  for (const std::vector<Pair>& pairs : schedule(parts, boundary)) {
    const std::vector<double> loads = parts.loads();
    relabel_pieces(parts, grow_bands(parts, boundary, pairs, loads),
                   [&](Label number, SmallGraph& band, Buffer<Label>& labels) {
                     improve_band(parts, loads, pairs[number], band, labels);
                   });
  }
  return true;
}

}  // namespace rowflock::cut
