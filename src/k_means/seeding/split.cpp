#include "k_means/seeding/split.hpp"

#include <cmath>
#include <limits>
#include <queue>

#include "comm/sharers.hpp"
#include "comm/sums.hpp"
#include "core/rows.hpp"

namespace rowflock::k_means {
namespace {

/// A row at more than this many times its cluster's mean cost may belong to a cluster of its own.
constexpr double far_cost = 9;
/// A centre that is to share a cluster starts up to this part of the way to one of its rows.
constexpr double longest_nudge = 0.25;
/// In d columns, other rows lie about 1/√d as far in that direction, and Lloyd's method needs some
/// of them to be nearest to it.
constexpr double nudge_by_root = 0.5;
/// Odds are whole numbers, which add up exactly. A cluster has about so many in all.
constexpr double odds_in_cluster = 0x1p40;
/// Those of a cheaper one would overflow.
constexpr double least_cost = 1e-295;

/// Deals new centres one by one, each to the cluster with the highest cost for each centre.
std::vector<Index> deal_centers(std::span<const double> costs, std::span<const Index> sizes,
                                Index count) {
  std::vector<Index> shares(costs.size(), 0);
  std::priority_queue<std::pair<double, Index>> claims;
  for (Index c = 0; c < std::ssize(costs); ++c) {
    if (costs[c] > 0) claims.emplace(costs[c], c);
  }
  for (; count > 0 && !claims.empty(); --count) {
    const Index c = claims.top().second;
    claims.pop();
    ++shares[c];
    claims.emplace(shares[c] + 1 < sizes[c] ? costs[c] / static_cast<double>(shares[c] + 1) : 0, c);
  }
  return shares;
}

/// From each cluster in turn, its share of rows, by systematic sampling with odds that follow their
/// costs.
std::vector<Index> draw_costly_rows(const Dataset& data, const Fit& fit,
                                    std::span<const double> costs, std::span<const Index> shares,
                                    Random random) {
  std::vector<double> per_cost(costs.size());
  for (std::size_t c = 0; c < costs.size(); ++c)
    per_cost[c] = shares[c] > 0 && costs[c] > least_cost ? odds_in_cluster / costs[c] : 0;
  const auto odds = [&](Index row) {
    return static_cast<Index>(fit.costs[row] * per_cost[fit.labels[row]]);
  };
  std::vector<Index> passed(costs.size(), 0);
  for (Index row = 0; row < std::ssize(fit.labels); ++row) passed[fit.labels[row]] += odds(row);
  const std::vector<Index> totals = totals_and_starts(data.comm(), passed);

  // A row is drawn for each mark that its odds pass.
  const Buffer<Index> firsts = row_offsets(shares);
  std::vector<Index> taken(costs.size(), 0);
  const auto next_mark = [&](Label c) {
    if (taken[c] == shares[c]) return std::numeric_limits<Index>::max();
    return std::min(totals[c] - 1,
                    static_cast<Index>((static_cast<double>(taken[c]) + random.uniform(c)) *
                                       ratio(totals[c], shares[c])));
  };
  std::vector<Index> marks(costs.size());
  for (Label c = 0; c < std::ssize(marks); ++c) {
    while ((marks[c] = next_mark(c)) < passed[c]) ++taken[c];
  }
  std::vector<Index> rows(firsts.back(), 0);
  for (Index row = 0; row < std::ssize(fit.labels); ++row) {
    const Label c = fit.labels[row];
    for (passed[c] += odds(row); marks[c] < passed[c]; marks[c] = next_mark(c))
      rows[firsts[c] + taken[c]++] = data.mine().begin + row;
  }
  data.comm().allreduce(rows);
  return rows;
}

}  // namespace

Centers with_splits(const Dataset& data, const Fit& fit, Buffer<Label> left,
                    std::span<const double> costs, std::span<const Index> shares, Next next,
                    Random random) {
  const Centers drawn = data.rows_at(draw_costly_rows(data, fit, costs, shares, random));
  const double nudge =
      next == Next::lloyd
          ? std::min(longest_nudge, nudge_by_root / std::sqrt(data.rows().varying_columns()))
          : longest_nudge;
  const Index first_new = std::ssize(left);
  Buffer<Label> parents = std::move(left);
  for (Label c = 0; c < fit.centers.rows; ++c) parents.insert(parents.end(), shares[c], c);

  return shared_matrix(
      data.comm(), std::ssize(parents), drawn.cols, [&](Index c, std::span<double> center) {
        const Label parent = parents[c];
        const auto start = fit.centers.row(parent);
        const auto row =
            c < first_new || costs[parent] <= least_cost ? start : drawn.row(c - first_new);
        std::ranges::copy(row, center.begin());
        // Any but a far row only gives a direction: in many dimensions, a centre that sits on a row
        // attracts no second one.
        if (c < first_new ||
            kernels::exact_distance(row, start) > far_cost * costs[parent] / fit.masses[parent])
          return;
        for (Index j = 0; j < drawn.cols; ++j) center[j] = start[j] + (row[j] - start[j]) * nudge;
        data.project(center);
      });
}

Centers split_costliest(const Dataset& data, const Fit& fit, Index count, Next next,
                        Random random) {
  const auto k = static_cast<Label>(fit.centers.rows);
  const std::vector<double> costs = sum_by_label(data.comm(), fit.costs, fit.labels, k);
  return with_splits(data, fit, iota<Label>(k), costs,
                     deal_centers(costs, count_by_label(data.comm(), fit.labels, k), count), next,
                     random);
}

Buffer<Label> fill_holes(Index count, std::vector<Index> holes) {
  Buffer<Label> left = iota<Label>(count);
  std::ranges::sort(holes, std::greater());
  for (const Index hole : holes) {
    left[hole] = left.back();
    left.pop_back();
  }
  return left;
}

}  // namespace rowflock::k_means
