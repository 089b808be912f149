#include <algorithm>
#include <limits>

#include "cut/improve.hpp"

namespace rowflock::cut {
namespace {

/// The band leaves each side a part to be its terminal.
constexpr double widest_band = 0.8;
/// A terminal grows by this part of what its side lacks, and by this part of all weight, which ends
/// the growth within a bounded number of rounds.
constexpr double lack_divisor = 3;
constexpr double total_divisor = 2000;
constexpr int most_rounds = 64;
/// Spare capacity below this part of the heaviest edge is rounding error.
constexpr double rounding = 1e-12;

/// A maximum flow between two growing sets of terminals, by Dinic's method. Vertices outside the
/// band are terminals from the start.
class BandFlow {
 public:
  BandFlow(const SmallGraph& graph, const Sides& sides, std::array<double, 2> band_loads)
      : graph_(graph), sides_(sides), place_(graph.size(), -1), outside_(loads_of(graph, sides)) {
    grow_band(band_loads);
    build_network();
  }

  /// Raises the flow to its maximum, or until it passes `ceiling`.
  double saturate(double ceiling) {
    while (flow_ < ceiling && label_from(0)) {
      std::copy(first_.begin(), first_.end() - 1, current_.begin());
      for (Local v = 0; v < size(); ++v) {
        if (terminal_[v] == 0 && is_frontier_[v] != 0)
          flow_ += push(v, std::numeric_limits<double>::infinity());
      }
    }
    return flow_;
  }

  /// The weight that is cut off with the terminals of `side`, at the least. Leaves it marked.
  double reach(Label side) {
    label_from(side);
    double load = outside_[side];
    for (Local v = 2; v < size(); ++v)
      load += level_[v] >= 0 ? graph_.vertex_weights[members_[v]] : 0;
    return load;
  }

  /// After reach(side): the split that it marked.
  Sides split(Label side) const {
    Sides sides = sides_;
    for (Local v = 2; v < size(); ++v) sides[members_[v]] = level_[v] >= 0 ? side : 1 - side;
    return sides;
  }

  /// After reach(side): makes terminals of the marked vertices, and of up to `load` more, from
  /// that side's end of the band. Returns false if there are none left.
  bool grow_terminal(Label side, double load) {
    for (Local v = 0; v < size(); ++v) {
      if (level_[v] >= 0) terminal_[v] = side;
    }
    bool has_grown = false;
    for (Index i = 0; i < std::ssize(by_depth_) && (load > 0 || !has_grown); ++i) {
      const Local v = by_depth_[side == 0 ? i : std::ssize(by_depth_) - 1 - i];
      if (terminal_[v] >= 0) continue;
      terminal_[v] = side;
      load -= graph_.vertex_weights[members_[v]];
      has_grown = true;
    }
    return has_grown;
  }

 private:
  Local size() const { return static_cast<Local>(members_.size()); }

  /// Breadth-first from the boundary. Nodes 0 and 1 stand for everything else.
  void grow_band(std::array<double, 2> room) {
    members_ = {-1, -1};
    const auto admit = [&](Local v) {
      const double weight = graph_.vertex_weights[v];
      if (place_[v] >= 0 || v < graph_.n_fixed || weight > room[sides_[v]]) return;
      room[sides_[v]] -= weight;
      outside_[sides_[v]] -= weight;
      place_[v] = size();
      members_.push_back(v);
    };
    for (Local v = 0; v < graph_.size(); ++v) {
      if (sides_[v] != 0) continue;
      graph_.for_each_edge(v, [&](Local u, double /*weight*/) {
        if (sides_[u] == 0) return;
        admit(u);
        admit(v);
      });
    }
    for (Local i = 2; i < size(); ++i)
      graph_.for_each_edge(members_[i], [&](Local u, double /*weight*/) { admit(u); });
    for (Local i = size() - 1; i >= 2; --i) {
      if (sides_[members_[i]] == 0) by_depth_.push_back(i);
    }
    for (Local i = 2; i < size(); ++i) {
      if (sides_[members_[i]] == 1) by_depth_.push_back(i);
    }
  }

  template <class Visit>
  void for_each_link(Visit visit) const {
    for (Local i = 2; i < size(); ++i) {
      graph_.for_each_edge(members_[i], [&](Local u, double weight) {
        const Local other = place_[u] >= 0 ? place_[u] : sides_[u];
        if (other < i) visit(i, other, weight);
      });
    }
  }

  void build_network() {
    first_.assign(size() + 1, 0);
    for_each_link([&](Local a, Local b, double /*weight*/) {
      ++first_[a + 1];
      ++first_[b + 1];
    });
    std::partial_sum(first_.begin(), first_.end(), first_.begin());
    current_.assign(first_.begin(), first_.end() - 1);
    arcs_.resize(first_.back());
    for_each_link([&](Local a, Local b, double weight) {
      arcs_[current_[a]] = {b, current_[b], weight};
      arcs_[current_[b]++] = {a, current_[a]++, weight};
      negligible_ = std::max(negligible_, rounding * weight);
    });
    terminal_.assign(size(), -1);
    terminal_[0] = 0;
    terminal_[1] = 1;
  }

  /// Distances from the terminals of `side` along arcs with room left, in the direction of the
  /// flow for side 0 and against it for side 1. Returns whether the other terminals are reached.
  bool label_from(Label side) {
    level_.assign(size(), -1);
    is_frontier_.assign(size(), 0);
    queue_.clear();
    for (Local v = 0; v < size(); ++v) {
      if (terminal_[v] != side) continue;
      level_[v] = 0;
      queue_.push_back(v);
    }
    bool connected = false;
    for (std::size_t i = 0; i < queue_.size(); ++i) {
      const Local v = queue_[i];
      for (Local a = first_[v]; a < first_[v + 1]; ++a) {
        const Local u = arcs_[a].to;
        if (level_[u] >= 0 || arcs_[side == 0 ? a : arcs_[a].twin].room <= negligible_) continue;
        is_frontier_[v] = 1;
        if (terminal_[u] >= 0) {
          connected = true;
        } else {
          level_[u] = level_[v] + 1;
          queue_.push_back(u);
        }
      }
    }
    return connected;
  }

  /// Sends up to `amount` from `v` up the levels; any sink will do, however far.
  double push(Local v, double amount) {
    if (terminal_[v] == 1) return amount;
    double sent = 0;
    for (Local& a = current_[v]; a < first_[v + 1]; ++a) {
      Arc& arc = arcs_[a];
      if (arc.room <= negligible_ || (level_[arc.to] != level_[v] + 1 && terminal_[arc.to] != 1))
        continue;
      const double more = push(arc.to, std::min(amount - sent, arc.room));
      arc.room -= more;
      arcs_[arc.twin].room += more;
      sent += more;
      if (amount - sent <= negligible_) break;
    }
    return sent;
  }

  struct Arc {
    Local to;
    Local twin;
    double room;
  };

  const SmallGraph& graph_;
  const Sides& sides_;
  Buffer<Local> place_;
  std::array<double, 2> outside_;
  std::vector<Local> members_;
  /// From side 0's end of the band to side 1's.
  std::vector<Local> by_depth_;
  std::vector<Local> first_;
  std::vector<Local> current_;
  Buffer<Arc> arcs_;
  std::vector<Label> terminal_;
  std::vector<Local> level_;
  std::vector<char> is_frontier_;
  std::vector<Local> queue_;
  double negligible_ = 0;
  double flow_ = 0;
};

}  // namespace

bool cut_band(const SmallGraph& graph, Sides& sides, double limit, double reach) {
  const Quality before = quality_of(graph, sides, limit);
  const std::array<double, 2> loads = loads_of(graph, sides);
  const double total = loads[0] + loads[1];
  const auto band_load = [&](Label side) {
    return std::min(std::max(0.0, limit - loads[1 - side]) + reach * total,
                    widest_band * loads[side]);
  };
  BandFlow flow(graph, sides, {band_load(0), band_load(1)});

  for (int round = 0; round < most_rounds && flow.saturate(before.cut) < before.cut; ++round) {
    const std::array<double, 2> least{flow.reach(0), flow.reach(1)};
    for (const Label side : {0, 1}) {
      if (std::max(least[side], total - least[side]) > limit) continue;
      flow.reach(side);
      Sides found = flow.split(side);
      if (!(quality_of(graph, found, limit) < before)) return false;
      sides = std::move(found);
      return true;
    }
    const Label light = least[0] < least[1] ? 0 : 1;
    flow.reach(light);
    if (!flow.grow_terminal(light,
                            (total - limit - least[light]) / lack_divisor + total / total_divisor))
      break;
  }
  return false;
}

}  // namespace rowflock::cut
