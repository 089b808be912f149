#include "k_means/assignment/transport.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include "core/index_map.hpp"

namespace rowflock::k_means {
namespace {

constexpr double unreachable = std::numeric_limits<double>::infinity();
/// A reduced cost within this part of the prices is their rounding.
constexpr double rounding = 1e-12;

/// The nodes are the clusters. Each passes a quota of rows, within the bounds, on to a hub; its
/// excess is what it takes in and does not pass on. A path runs from a cluster with an excess, or
/// to one with a lack, and may have the hub at its other end.
class Network {
 public:
  Network(const Choices& choices, const Matrix<double>& other_moves, std::span<Label> labels,
          std::span<Index> sizes, std::span<double> prices, SizeBounds bounds)
      : choices_(choices),
        labels_(labels),
        sizes_(sizes),
        prices_(prices),
        bounds_(bounds),
        k_(static_cast<Label>(sizes.size())),
        quotas_(k_),
        leaving_(k_),
        arriving_(k_),
        distances_(k_),
        via_(k_) {
    for (Label c = 0; c < k_; ++c) {
      quotas_[c] = prices[c] > 0   ? bounds.most
                   : prices[c] < 0 ? bounds.least
                                   : std::clamp(sizes[c], bounds.least, bounds.most);
      for (Label to = 0; to < other_moves.cols; ++to)
        add_arc(c, to, to == c ? unreachable : other_moves(c, to));
    }
    is_complete_ = !arcs_.empty();
    for (Local row = 0; row < choices.costs.rows; ++row) enlist(row);
  }

  void drain() {
    for (const Index direction : {1, -1}) {
      std::ranges::fill(distances_, unreachable);
      for (Label start = 0; start < k_; ++start) {
        while (direction * excess(start) > 0 && distances_[start] != stuck &&
               augment(start, direction)) {
        }
      }
    }
  }

 private:
  /// The extra cost of moving a row, and the row.
  using Exit = std::pair<double, Local>;

  /// An arc as one of its ends sees it.
  struct Link {
    Label neighbor;
    Local arc;
    double cost;
  };

  struct Arc {
    Label from;
    Label to;
    /// The places of its two links.
    Local leaving;
    Local arriving;
    double other_moves;
    /// A heap with the cheapest on top. Those below it may be of rows that have left.
    std::vector<Exit> exits{};
  };

  /// The distance of a cluster from which no path ends well.
  static constexpr double stuck = -1;

  Index excess(Label c) const { return sizes_[c] - quotas_[c]; }

  void add_arc(Label from, Label to, double other_moves) {
    const auto number = static_cast<Local>(arcs_.size());
    arcs_.push_back({from, to, static_cast<Local>(leaving_[from].size()),
                     static_cast<Local>(arriving_[to].size()), other_moves});
    leaving_[from].push_back({to, number, other_moves});
    arriving_[to].push_back({from, number, other_moves});
  }

  Arc& arc(Label from, Label to) {
    const Index key = Index{from} * k_ + to;
    const Index number = is_complete_ ? key : numbers_.number(key);
    if (number == std::ssize(arcs_)) add_arc(from, to, unreachable);
    return arcs_[number];
  }

  void update_cost(const Arc& way) {
    leaving_[way.from][way.leaving].cost = arriving_[way.to][way.arriving].cost =
        std::min(way.other_moves, way.exits.empty() ? unreachable : way.exits[0].first);
  }

  void enlist(Local row) {
    const std::span<const Label> clusters = choices_.clusters.row(row);
    const double own =
        choices_.costs(row, std::ranges::find(clusters, labels_[row]) - clusters.begin());
    for (Index j = 0; j < std::ssize(clusters); ++j) {
      if (clusters[j] == labels_[row]) continue;
      Arc& way = arc(labels_[row], clusters[j]);
      const double cost = choices_.costs(row, j) - own;
      // The flow would stop before it came to this exit.
      if (cost > way.other_moves) continue;
      way.exits.emplace_back(cost, row);
      std::ranges::push_heap(way.exits, std::greater());
      update_cost(way);
    }
  }

  void move(Local row, Label to) {
    const Label from = std::exchange(labels_[row], to);
    --sizes_[from];
    ++sizes_[to];
    for (const Label cluster : choices_.clusters.row(row)) {
      if (cluster == from) continue;
      Arc& way = arc(from, cluster);
      while (!way.exits.empty() && labels_[way.exits[0].second] != from) {
        std::ranges::pop_heap(way.exits, std::greater());
        way.exits.pop_back();
      }
      update_cost(way);
    }
    enlist(row);
  }

  /// What it costs to end a path at this cluster, or at the hub just after it.
  double cost_of_ending(Label c, Index direction) const {
    if (direction * excess(c) < 0) return 0;
    return quotas_[c] != (direction > 0 ? bounds_.most : bounds_.least)
               ? std::max(0.0, static_cast<double>(-direction) * prices_[c])
               : unreachable;
  }

  /// Dijkstra's search, along the arcs or against them. Returns the length of the best path, and
  /// its last cluster.
  std::pair<double, Label> search(Label start, Index direction) {
    std::pair<double, Label> best{unreachable, -1};
    const auto reach = [&](Label c, double distance) {
      if (distances_[c] == unreachable) reached_.push_back(c);
      distances_[c] = distance;
      best = std::min(best, {distance + cost_of_ending(c, direction), c});
    };
    reached_.clear();
    reach(start, 0);
    queue_.clear();
    // Earlier searches leave wide plains of arcs that cost nothing, and these need no heap.
    level_.assign(1, start);
    for (double distance = 0; distance < best.first;) {
      for (std::size_t i = 0; i < level_.size() && distance < best.first; ++i) {
        const Label c = level_[i];
        for (const Link& link : (direction > 0 ? leaving_ : arriving_)[c]) {
          const double step =
              link.cost + static_cast<double>(direction) * (prices_[link.neighbor] - prices_[c]);
          const double via = step > rounding * std::abs(prices_[c]) ? distance + step : distance;
          if (via >= std::min(distances_[link.neighbor], best.first)) continue;
          reach(link.neighbor, via);
          via_[link.neighbor] = link.arc;
          if (via == distance) {
            level_.push_back(link.neighbor);
          } else {
            queue_.emplace_back(via, link.neighbor);
            std::ranges::push_heap(queue_, std::greater());
          }
        }
      }
      level_.clear();
      while (level_.empty() && !queue_.empty()) {
        std::ranges::pop_heap(queue_, std::greater());
        distance = queue_.back().first;
        if (distance == distances_[queue_.back().second]) level_.push_back(queue_.back().second);
        queue_.pop_back();
      }
      if (level_.empty()) break;
    }
    return best;
  }

  bool augment(Label start, Index direction) {
    const auto [length, end] = search(start, direction);
    for (const Label c : reached_) {
      if (length < unreachable)
        prices_[c] += static_cast<double>(direction) * std::max(0.0, length - distances_[c]);
      distances_[c] = length < unreachable ? unreachable : stuck;
    }
    if (length == unreachable) return false;
    path_.clear();
    for (Label c = end; c != start;) {
      const Arc& way = arcs_[via_[c]];
      if (way.exits.empty()) return false;
      path_.emplace_back(way.exits[0].second, way.to);
      c = direction > 0 ? way.from : way.to;
    }
    if (direction * excess(end) >= 0) {
      quotas_[end] += direction;
      prices_[end] = 0;  // but for rounding, it is
    }
    for (const auto& [row, to] : path_) move(row, to);
    return true;
  }

  const Choices& choices_;
  std::span<Label> labels_;
  std::span<Index> sizes_;
  std::span<double> prices_;
  SizeBounds bounds_;
  Label k_;
  std::vector<Index> quotas_;
  std::vector<Arc> arcs_;
  /// With an arc for every two clusters, its number needs no look-up.
  bool is_complete_ = false;
  IndexMap numbers_;
  std::vector<std::vector<Link>> leaving_;
  std::vector<std::vector<Link>> arriving_;

  // Of the present search.
  std::vector<double> distances_;
  std::vector<Local> via_;
  std::vector<Label> reached_;
  std::vector<Label> level_;
  std::vector<std::pair<double, Label>> queue_;
  std::vector<std::pair<Local, Label>> path_;
};

}  // namespace

void transport(const Choices& choices, const Matrix<double>& other_moves, std::span<Label> labels,
               std::span<Index> sizes, std::span<double> prices, SizeBounds bounds) {
  Network(choices, other_moves, labels, sizes, prices, bounds).drain();
}

}  // namespace rowflock::k_means
