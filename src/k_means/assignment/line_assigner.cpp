#include "k_means/assignment/line_assigner.hpp"

#include <array>
#include <limits>

namespace rowflock::k_means {
namespace {

/// Beyond any value, and below any gap whose square is exact.
constexpr double unbounded = 1e150;
constexpr double least_gap = 1e-140;
/// From this many times further than two centres are apart, rounding makes them equally near.
constexpr double gaps_in_reach = 1e12;
constexpr double nearly_half = 0.5 - 1e-9;

}  // namespace

void LineAssigner::follow(const Centers& centers) {
  const Index k = centers.rows;
  order_ = iota<Label>(k);
  std::ranges::sort(order_, {}, [&](Label c) { return centers.values[c]; });
  const auto at = [&](Index place) { return centers.values[order_[place]]; };
  borders_.assign(k, -std::numeric_limits<double>::infinity());
  zones_.assign(k + 1, {0, 0, 0});
  for (Index place = 0; place < k; ++place) {
    if (place > 0) borders_[place] = (at(place - 1) + at(place)) / 2;
    const double below = place > 0 ? at(place) - at(place - 1) : unbounded;
    const double above = place + 1 < k ? at(place + 1) - at(place) : unbounded;
    const double gap = std::min(below, above);
    const double reach = gap > least_gap ? gaps_in_reach * gap : 0;
    zones_[order_[place] + 1] = {at(place), -std::min(nearly_half * below, reach),
                                 std::min(nearly_half * above, reach)};
  }
}

Label LineAssigner::nearest(double x) const {
  Index place = 0;
  for (Index left = std::ssize(borders_); left > 1; left -= left / 2)
    place += borders_[place + left / 2] <= x ? left / 2 : 0;
  if (is_inside(x, order_[place])) return order_[place];

  // Squared distances fall and then rise along the centres, with ties anywhere.
  const auto entry = [&](Index at) {
    const double offset = x - zones_[order_[at] + 1].center;
    return std::pair(offset * offset, order_[at]);
  };
  auto best = entry(place);
  for (const Index step : {-1, 1}) {
    for (Index at = place + step;
         at >= 0 && at < std::ssize(order_) && entry(at).first <= best.first; at += step)
      best = std::min(best, entry(at));
  }
  return best.second;
}

void LineAssigner::reassign(const Centers& centers, const MoveSink& report) {
  follow(centers);
  constexpr Index chunk = 1024;
  std::array<Local, chunk> open{};
  std::array<Move, chunk> moves{};
  const auto pass = [&](const auto* x) {
    for (Index first = 0; first < points_.rows; first += chunk) {
      std::size_t n_open = 0;
      for (Index row = first; row < std::min(first + chunk, points_.rows); ++row) {
        open[n_open] = static_cast<Local>(row);
        n_open += is_inside(x[row], labels_[row]) ? 0 : 1;
      }
      std::size_t moved = 0;
      for (const Local row : std::span(open).first(n_open)) {
        const Move move = moves[moved] = {row, labels_[row], nearest(x[row])};
        labels_[row] = move.to;
        moved += move.from != move.to ? 1 : 0;
      }
      if (moved > 0) report(std::span(moves).first(moved));
    }
  };
  std::visit(pass, points_.data);
}

}  // namespace rowflock::k_means
