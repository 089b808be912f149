#include "k_means/assignment/transport.hpp"

#include <algorithm>
#include <functional>
#include <limits>

#include "core/partition.hpp"

namespace rowflock::k_means {
namespace {

constexpr double unreachable = std::numeric_limits<double>::infinity();

/// The nodes are the clusters and a hub. Each cluster passes a quota of rows, within the bounds,
/// on to the hub; a node's excess is what it takes in and does not pass on.
class Network {
 public:
  Network(const Matrix<double>& costs, const Matrix<double>& other_moves, std::span<Label> labels,
          std::span<Index> sizes, std::span<const double> prices, SizeBounds bounds)
      : costs_(costs),
        other_moves_(other_moves),
        labels_(labels),
        sizes_(sizes),
        bounds_(bounds),
        hub_(costs.cols),
        prices_(prices.begin(), prices.end()),
        quotas_(hub_),
        excess_(hub_ + 1, 0),
        exits_(hub_) {
    prices_.push_back(0);
    for (Index c = 0; c < hub_; ++c) {
      quotas_[c] = prices[c] > 0   ? bounds.most
                   : prices[c] < 0 ? bounds.least
                                   : std::clamp(sizes[c], bounds.least, bounds.most);
      excess_[c] = sizes[c] - quotas_[c];
      excess_[hub_] -= excess_[c];
    }
    for (Local row = 0; row < costs.rows; ++row) enlist(row);
  }

  void drain() {
    for (Index source = 0; source <= hub_; ++source) {
      while (excess_[source] > 0 && augment(source)) {
      }
    }
  }

  double price(Index cluster) const { return prices_[cluster] - prices_[hub_]; }

 private:
  /// The extra cost of moving a row, and the row. Entries of rows that have left are stale.
  using Exit = std::pair<double, Local>;

  void enlist(Local row) {
    const Label from = labels_[row];
    exits_[from].resize(hub_);
    for (Index to = 0; to < hub_; ++to) {
      if (to == from) continue;
      exits_[from][to].emplace_back(costs_(row, to) - costs_(row, from), row);
      std::ranges::push_heap(exits_[from][to], std::greater());
    }
  }

  double arc(Index from, Index to) {
    if (from == hub_) return quotas_[to] > bounds_.least ? 0 : unreachable;
    if (to == hub_) return quotas_[from] < bounds_.most ? 0 : unreachable;
    return std::min(cheapest_exit(from, to), other_moves_(from, to));
  }

  double cheapest_exit(Index from, Index to) {
    if (exits_[from].empty()) return unreachable;
    std::vector<Exit>& heap = exits_[from][to];
    while (!heap.empty() && labels_[heap[0].second] != from) {
      std::ranges::pop_heap(heap, std::greater());
      heap.pop_back();
    }
    return heap.empty() ? unreachable : heap[0].first;
  }

  /// Dijkstra's search for the nearest node that lacks a row; −1 if there is none.
  Index search(Index source) {
    distance_.assign(hub_ + 1, unreachable);
    before_.resize(hub_ + 1);
    settled_.assign(hub_ + 1, 0);
    distance_[source] = 0;
    for (Index node = source; node >= 0;) {
      settled_[node] = 1;
      if (excess_[node] < 0) return node;
      Index next = -1;
      double nearest = unreachable;
      for (Index to = 0; to <= hub_; ++to) {
        if (settled_[to] != 0) continue;
        const double via =
            distance_[node] + std::max(0.0, arc(node, to) + prices_[to] - prices_[node]);
        if (via < distance_[to]) std::tie(distance_[to], before_[to]) = std::pair(via, node);
        if (distance_[to] < nearest) std::tie(nearest, next) = std::pair(distance_[to], to);
      }
      node = next;
    }
    return -1;
  }

  bool augment(Index source) {
    const Index sink = search(source);
    if (sink < 0) return false;
    for (Index node = 0; node <= hub_; ++node) {
      if (settled_[node] != 0) prices_[node] += distance_[sink] - distance_[node];
    }
    for (Index to = sink; to != source; to = before_[to]) {
      const Index from = before_[to];
      if (from != hub_ && to != hub_ && other_moves_(from, to) < cheapest_exit(from, to))
        return false;
    }
    // From the sink backwards, so that a row's arrival does not change an arc still to be taken.
    for (Index to = sink; to != source; to = before_[to]) {
      const Index from = before_[to];
      if (from == hub_) {
        --quotas_[to];
      } else if (to == hub_) {
        ++quotas_[from];
      } else {
        const Local row = exits_[from][to][0].second;
        labels_[row] = static_cast<Label>(to);
        --sizes_[from];
        ++sizes_[to];
        enlist(row);
      }
    }
    --excess_[source];
    ++excess_[sink];
    return true;
  }

  const Matrix<double>& costs_;
  const Matrix<double>& other_moves_;
  std::span<Label> labels_;
  std::span<Index> sizes_;
  SizeBounds bounds_;
  Index hub_;
  std::vector<double> prices_;
  std::vector<Index> quotas_;
  std::vector<Index> excess_;
  /// For each ordered pair of clusters, a heap with the cheapest move on top.
  std::vector<std::vector<std::vector<Exit>>> exits_;
  std::vector<double> distance_;
  std::vector<Index> before_;
  std::vector<char> settled_;
};

}  // namespace

void transport(const Matrix<double>& costs, const Matrix<double>& other_moves,
               std::span<Label> labels, std::span<Index> sizes, std::span<double> prices,
               SizeBounds bounds) {
  Network network(costs, other_moves, labels, sizes, prices, bounds);
  network.drain();
  for (Index c = 0; c < costs.cols; ++c) prices[c] = network.price(c);
}

}  // namespace rowflock::k_means
