#include "cut/improve.hpp"
#include "cut/max_flow.hpp"

namespace rowflock::cut {
namespace {

/// A terminal grows by this part of what its side lacks, but at least by this part of the band,
/// which bounds the rounds.
constexpr double growth_share = 0.1;
constexpr double least_growth_share = 0.003;

/// The band's vertices, from the far end of side 0 over the cut to the far end of side 1.
std::vector<Local> by_depth(const SmallGraph& band, const Sides& sides) {
  std::vector<Local> reached;
  std::vector<char> is_reached(band.size(), 0);
  const auto claim = [&](Local v, Local /*from*/) {
    return v >= n_terminals && std::exchange(is_reached[v], 1) == 0;
  };
  for (Local v = 0; v < band.size(); ++v) {
    band.for_each_edge(v, [&](Local u, double /*weight*/) {
      if (sides[u] != sides[v] && claim(v, u)) reached.push_back(v);
    });
  }
  band.search(reached, claim);
  const auto others =
      std::ranges::stable_partition(reached, [&](Local v) { return sides[v] == 0; });
  std::reverse(reached.begin(), others.begin());
  return reached;
}

}  // namespace

bool cut_band(const SmallGraph& band, Sides& sides, Limits limits) {
  const Quality before = quality_of(band, sides, limits);
  const double total = band.total_weight();
  const double least_growth =
      (total - band.vertex_weights[0] - band.vertex_weights[1]) * least_growth_share;
  std::vector<Local> open = by_depth(band, sides);
  MaxFlow flow(band);
  const auto lack = [&](Label side) { return total - limits[1 - side] - flow.load(side); };

  while (flow.saturate(before.cut) < before.cut) {
    for (const Label side : {0, 1}) {
      if (lack(side) > 0 || flow.load(side) > limits[side]) continue;
      Sides found(band.size());
      for (Local v = 0; v < band.size(); ++v) found[v] = flow.tree(v) == side ? side : 1 - side;
      if (!(quality_of(band, found, limits) < before)) return false;
      sides = std::move(found);
      return true;
    }
    const Label light = lack(0) > lack(1) ? 0 : 1;
    bool has_free = false;
    std::erase_if(open, [&](Local v) {
      if (flow.tree(v) == light) flow.make_terminal(v, light);
      has_free |= flow.tree(v) < 0;
      return flow.is_terminal(v);
    });
    if (open.empty()) break;
    // A vertex in neither tree can join one without raising the cut.
    double wanted = std::max(growth_share * lack(light), least_growth);
    for (Index i = 0; i < std::ssize(open) && wanted >= 0; ++i) {
      const Local v = open[light == 0 ? i : std::ssize(open) - 1 - i];
      if (has_free && flow.tree(v) >= 0) continue;
      flow.make_terminal(v, light);
      wanted -= band.vertex_weights[v];
      if (lack(light) <= 0) break;
    }
  }
  return false;
}

}  // namespace rowflock::cut
