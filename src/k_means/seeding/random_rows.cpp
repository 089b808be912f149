#include <algorithm>
#include <cmath>

#include "k_means/seeding/seeding.hpp"

namespace rowflock::k_means {
namespace {

/// So many more than are needed are not worth a selection.
constexpr Index spare_clocks = 1024;

}  // namespace

Centers seed_randomly(const Dataset& data, Index k, Random random) {
  // Each row gets an exponential clock that runs at its weight; the first k to ring are drawn.
  struct Clock {
    double time;
    Index row;
    bool operator<(const Clock& other) const {
      return std::tie(time, row) < std::tie(other.time, other.row);
    }
  };
  const auto keep_first = [k](std::vector<Clock>& clocks) {
    const auto end = clocks.begin() + std::min(k, std::ssize(clocks));
    std::nth_element(clocks.begin(), end, clocks.end());
    clocks.erase(end, clocks.end());
  };
  std::vector<Clock> clocks;
  for (Index i = 0; i < data.rows().size(); ++i) {
    if (data.weight(i) == 0) continue;
    const Index row = data.mine().begin + i;
    clocks.push_back({-std::log(random.uniform(row)) / data.weight(i), row});
    if (std::ssize(clocks) > 4 * k + spare_clocks) keep_first(clocks);
  }
  keep_first(clocks);
  // Only about k clocks are gathered, not k from every rank.
  const auto count_until = [&](double time) {
    return Index{
        std::ranges::count_if(clocks, [&](const Clock& clock) { return clock.time <= time; })};
  };
  if (const Index all = data.comm().sum(std::ssize(clocks)); all > 4 * k + spare_clocks) {
    double time = static_cast<double>(k) / data.total_weight();
    while (data.comm().sum(count_until(time)) < k) time *= 2;
    std::erase_if(clocks, [&](const Clock& clock) { return clock.time > time; });
  }
  clocks = data.comm().concatenate(clocks);
  keep_first(clocks);
  std::ranges::sort(clocks, std::less());

  std::vector<Index> rows(k, clocks[0].row);
  std::ranges::transform(clocks, rows.begin(), &Clock::row);
  return data.rows_at(rows);
}

}  // namespace rowflock::k_means
