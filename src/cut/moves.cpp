#include <algorithm>
#include <queue>
#include <tuple>

#include "cut/improve.hpp"

namespace rowflock::cut {
namespace {

/// A pass goes uphill for half as many moves as the boundary has vertices, within these limits.
constexpr std::size_t least_patience = 25;
constexpr std::size_t most_patience = 1000;
/// Passes go on while they gain this part of the cut. Nearly all the gain comes in the first few.
constexpr double worthwhile_gain = 1e-4;
constexpr int most_passes = 10;

class Mover {
 public:
  Mover(const SmallGraph& graph, Sides& sides, Limits limits)
      : graph_(graph),
        sides_(sides),
        limits_(limits),
        loads_(loads_of(graph, sides)),
        gains_(graph.size()),
        degrees_(graph.size()),
        locked_(graph.size(), 0) {
    for (Local v = 0; v < graph.size(); ++v) {
      double across = 0;
      double degree = 0;
      graph.for_each_edge(v, [&](Local u, double weight) {
        across += (sides[u] ^ sides[v]) * weight;
        degree += weight;
      });
      gains_[v] = 2 * across - degree;
      degrees_[v] = degree;
      cut_ += across / 2;
    }
  }

  Quality quality() const { return Quality::of(cut_, loads_, limits_); }

  bool pass() {
    const Quality start = quality();
    queues_ = {};
    for (Local v = 0; v < graph_.size(); ++v) {
      // To shed weight, any vertex will do; a whole component has no boundary.
      if (gains_[v] > -degrees_[v] || degrees_[v] == 0 || excess(sides_[v]) > 0) enqueue(v);
    }
    const auto patience = std::clamp<std::size_t>((queues_[0].size() + queues_[1].size()) / 2,
                                                  least_patience, most_patience);
    Quality best = start;
    std::vector<Local> moved;
    std::size_t kept = 0;
    for (Local v = 0; moved.size() < kept + patience && (v = pick()) >= 0;) {
      locked_[v] = 1;
      moved.push_back(v);
      flip(v, true);
      if (quality() < best) std::tie(best, kept) = std::pair(quality(), moved.size());
    }
    for (std::size_t i = moved.size(); i > kept; --i) flip(moved[i - 1], false);
    for (const Local v : moved) locked_[v] = 0;
    return best.overload < start.overload || best.cut < start.cut * (1 - worthwhile_gain);
  }

 private:
  /// Among equal gains the latest comes first, which keeps a run of moves in one place.
  struct Offer {
    double gain;
    Local time;
    Local vertex;
    bool operator<(const Offer& other) const {
      return std::tie(gain, time) < std::tie(other.gain, other.time);
    }
  };

  double excess(Label side) const { return loads_[side] - limits_[side]; }

  void enqueue(Local v) { queues_[sides_[v]].push({gains_[v], ++clock_, v}); }

  /// The next vertex to move, or −1. A side may be overloaded by one vertex on the way.
  Local pick() {
    std::array<bool, 2> open{};
    for (const int side : {0, 1}) {
      auto& queue = queues_[side];
      while (!queue.empty() &&
             (locked_[queue.top().vertex] != 0 || queue.top().gain != gains_[queue.top().vertex]))
        queue.pop();
      open[side] = !queue.empty() && (excess(1 - side) <= 0 || excess(1 - side) < excess(side));
    }
    if (!open[0] && !open[1]) return -1;
    const auto merit = [&](int side) { return std::pair(queues_[side].top().gain, excess(side)); };
    const int side = !open[0] || (open[1] && merit(1) > merit(0)) ? 1 : 0;
    const Local v = queues_[side].top().vertex;
    queues_[side].pop();
    return v;
  }

  void flip(Local v, bool requeue) {
    loads_[sides_[v]] -= graph_.vertex_weights[v];
    sides_[v] ^= 1;
    loads_[sides_[v]] += graph_.vertex_weights[v];
    cut_ -= gains_[v];
    gains_[v] = -gains_[v];
    graph_.for_each_edge(v, [&](Local u, double weight) {
      gains_[u] += sides_[u] == sides_[v] ? -2 * weight : 2 * weight;
      if (requeue && locked_[u] == 0) enqueue(u);
    });
  }

  const SmallGraph& graph_;
  Sides& sides_;
  Limits limits_;
  std::array<double, 2> loads_;
  double cut_ = 0;
  Buffer<double> gains_;
  Buffer<double> degrees_;
  std::vector<char> locked_;
  std::array<std::priority_queue<Offer>, 2> queues_;
  Local clock_ = 0;
};

}  // namespace

Quality move_vertices(const SmallGraph& graph, Sides& sides, Limits limits) {
  Mover mover(graph, sides, limits);
  for (int pass = 0; pass < most_passes && mover.pass(); ++pass) {
  }
  return mover.quality();
}

}  // namespace rowflock::cut
