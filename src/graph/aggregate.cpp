#include "graph/aggregate.hpp"

#include <algorithm>

#include "core/row_sums.hpp"

namespace rowflock {
namespace {

/// A smaller group is founded only on a path.
constexpr Index fewest_founders = 3;
/// Beyond the founder's neighbours, a member needs so many edges into the group. Along a path,
/// longer groups would correct poorly.
constexpr int enough_ties = 2;
/// An edge is strong if it has this part of the heaviest at both ends. One that is light for either
/// end may be all that joins two clusters.
constexpr double strong = 0.25;
/// A vertex that is left over rather stays alone than follow an edge below this part of its
/// heaviest.
constexpr double weak = 0.05;

/// A group within one rank saves messages, so an edge to a ghost counts for this part.
constexpr double ghost_share = 0.5;

/// Each free vertex in turn grows a group along strong edges, always by the vertex that is most
/// tied to it, which keeps it compact. Vertices that are left get −1.
Leaders found_groups(const LocalGraph& graph, const Buffer<double>& heaviest, Index size) {
  const Index rows = graph.rows();
  Leaders leaders(graph.halo.n_local(), -1);
  struct Ties {
    double weight = 0;
    int count = 0;
  };
  Buffer<Ties> ties(rows, Ties{});
  std::vector<Local> members;
  std::vector<Local> rim;
  for (Local v = 0; v < rows; ++v) {
    if (leaders[v] >= 0) continue;
    const Index leader = leaders[v] = graph.halo.global(v);
    Index strong_edges = 0;
    for (members = {v}; std::ssize(members) < size;) {
      const Local last = members.back();
      graph.for_each_edge(last, [&](Local u, double weight) {
        if (u >= rows || weight < strong * std::max(heaviest[last], heaviest[u])) return;
        strong_edges += last == v ? 1 : 0;
        if (leaders[u] >= 0) return;
        if (ties[u].count == 0) rim.push_back(u);
        ties[u] = {ties[u].weight + weight, ties[u].count + (last == v ? enough_ties : 1)};
      });
      const auto pull = [&](Local u) { return ties[u].count >= enough_ties ? ties[u].weight : 0; };
      const auto next = std::ranges::max_element(rim, {}, pull);
      if (next == rim.end() || pull(*next) == 0) break;
      members.push_back(*next);
      leaders[*next] = leader;
      ties[*next] = {};
    }
    for (const Local u : rim) ties[u] = {};
    rim.clear();
    if (std::ssize(members) >= (strong_edges > 2 ? fewest_founders : 2)) continue;
    for (const Local u : members) leaders[u] = -1;
  }
  return leaders;
}

}  // namespace

Leaders aggregate(const LocalGraph& graph, Index size) {
  const Halo& halo = graph.halo;
  const Index rows = graph.rows();
  const Buffer<double> heaviest = graph.heaviest_edges();
  Leaders leaders = found_groups(graph, heaviest, size);

  // Each vertex that is left follows its heaviest edge into a group.
  std::vector<std::pair<Local, Local>> following_ghosts;
  for (Local v = 0; v < rows; ++v) {
    if (leaders[v] >= 0) continue;
    double best = weak * heaviest[v];
    Local followed = v;
    graph.for_each_edge(v, [&](Local u, double weight) {
      const double share = u >= rows ? ghost_share : leaders[u] >= 0 ? 1 : 0;
      const double pull = share * weight;
      if (pull > best) std::tie(best, followed) = std::pair(pull, u);
    });
    if (followed >= rows) following_ghosts.emplace_back(v, followed);
    leaders[v] = followed == v ? halo.global(v) : leaders[followed];
  }
  // The ghosts' leaders were unknown so far. If one still is, the lower of the two founds a group.
  for (const bool is_last : {false, true}) {
    halo.update(leaders.data());
    for (const auto [v, u] : following_ghosts) {
      if (leaders[v] >= 0) continue;
      leaders[v] = leaders[u];
      if (leaders[v] < 0 && (is_last || halo.global(v) < halo.global(u)))
        leaders[v] = halo.global(v);
    }
  }
  leaders.resize(rows);
  return leaders;
}

}  // namespace rowflock
