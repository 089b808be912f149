#include "kmeans/refine.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

#include "comm/exchange.hpp"
#include "comm/sums.hpp"
#include "core/rows.hpp"
#include "kernels/neighbor_search.hpp"
#include "kmeans/coreset.hpp"

namespace rowflock::clustering {
namespace {

/// A breath that lowers the inertia by less than this fraction does not pay.
constexpr double worthwhile_gain = 5e-4;
constexpr int settling_iterations = 10;

/// Shallow breaths are cheap and chancy, so they get more tries.
Index shallower(Index depth) {
  return depth > 8 ? depth / 2 : depth - 1;
}

/// For each listed cluster, one of its rows, drawn with odds that grow with the row's cost.
std::vector<Index> draw_costly_rows(const Dataset& data, const Fit& fit,
                                    std::span<const Label> clusters, Random random) {
  std::vector<double> priority(fit.centers.rows, 0.0);
  std::vector<Index> holder(fit.centers.rows);
  for (Index i = 0; i < data.rows().size(); ++i) {
    const Index row = data.mine().begin + i;
    const double bid = fit.costs[i] / random.uniform(row);
    if (bid > priority[fit.labels[i]]) {
      priority[fit.labels[i]] = bid;
      holder[fit.labels[i]] = row;
    }
  }
  std::vector<double> highest = priority;
  data.comm().allreduce(highest, MPI_MAX);
  std::vector<Index> rows;
  for (const Label c : clusters) {
    rows.push_back(priority[c] == highest[c] ? holder[c] : std::numeric_limits<Index>::max());
  }
  data.comm().allreduce(rows, MPI_MIN);
  return rows;
}

/// Appends a centre to each of up to `count` of the costliest clusters.
Centers split_costliest(const Dataset& data, const Fit& fit, Index count, Random random) {
  const auto k = static_cast<Label>(fit.centers.rows);
  const std::vector<double> costs = sum_by_label(data.comm(), fit.costs, fit.labels, k);
  Buffer<Label> clusters = iota<Label>(k);
  std::erase_if(clusters, [&](Label c) { return costs[c] <= 0; });
  std::ranges::stable_sort(clusters, std::greater(), [&](Label c) { return costs[c]; });
  clusters.resize(std::min(count, std::ssize(clusters)));

  Centers added = data.rows_at(draw_costly_rows(data, fit, clusters, random));
  std::vector<double> squares(added.rows);
  kernels::active().distances_to_own(added, fit.centers, clusters.data(), squares.data());
  for (Index i = 0; i < added.rows; ++i) {
    // A far row may belong to a small cluster of its own. Any other only gives a direction in
    // which to halve the cluster: in many dimensions a centre on a row attracts no second one.
    if (squares[i] > 9 * costs[clusters[i]] / fit.masses[clusters[i]]) continue;
    const auto center = fit.centers.row(clusters[i]);
    for (Index j = 0; j < added.cols; ++j) added(i, j) = center[j] + (added(i, j) - center[j]) / 64;
    data.project(added.row(i));
  }
  Centers centers = fit.centers;
  centers.values.insert(centers.values.end(), added.values.begin(), added.values.end());
  centers.rows += added.rows;
  return centers;
}

struct Merge {
  /// Ward's criterion: what the inertia gains if no other row moves.
  double cost;
  Index kept;
  Index dropped;
};

/// Merges of each centre with its nearest few, cheapest first.
std::vector<Merge> possible_merges(const Comm& comm, const Fit& fit) {
  const Index k = fit.centers.rows;
  const Range mine = even_share(k, comm.rank(), comm.size());
  const Buffer<Index> names = kernels::rows_from(0, k);
  const auto nearest = kernels::nearest_among(
      {slice(fit.centers, mine), std::span(names).subspan(mine.begin, mine.size())},
      {fit.centers, names}, kernels::Grid::around(fit.centers), std::min<Index>(4, k - 1));
  std::vector<Merge> merges;
  for (Index a = mine.begin; a < mine.end; ++a) {
    for (const auto [square, b] : nearest.row(a - mine.begin)) {
      const double harmonic = 1 / (1 / fit.masses[a] + 1 / fit.masses[b]);
      merges.push_back({harmonic * square, std::min(a, b), std::max(a, b)});
    }
  }
  merges = comm.concatenate(merges);
  std::ranges::stable_sort(merges, {}, &Merge::cost);
  return merges;
}

/// Merges the cheapest disjoint pairs until k centres are left, or no pair is.
void merge_cheapest(const Dataset& data, Fit& fit, Index k) {
  Centers& centers = fit.centers;
  std::vector<bool> merged(centers.rows, false);
  std::vector<Index> holes;
  for (const auto [cost, kept, dropped] : possible_merges(data.comm(), fit)) {
    if (centers.rows - std::ssize(holes) == k) break;
    if (merged[kept] || merged[dropped]) continue;
    merged[kept] = merged[dropped] = true;
    fit.masses[kept] += fit.masses[dropped];
    const double pull = fit.masses[dropped] / fit.masses[kept];
    for (Index j = 0; j < centers.cols; ++j) {
      centers(kept, j) += pull * (centers(dropped, j) - centers(kept, j));
    }
    data.project(centers.row(kept));
    holes.push_back(dropped);
  }
  std::ranges::sort(holes, std::greater());
  for (const Index hole : holes) {
    const Index last = --centers.rows;
    if (hole != last) std::ranges::copy(centers.row(last), &centers(hole, 0));
    fit.masses[hole] = fit.masses[last];
  }
  centers.values.resize(centers.rows * centers.cols);
}

Centers breathe(const Dataset& data, Centers centers, Stop stop, Random random) {
  const Index k = centers.rows;
  const Stop briefly{std::min(stop.max_iter, settling_iterations), stop.tol};
  const Index deepest = std::max(std::min<Index>(k, 6), k / 8);
  // Where C outweighs the rows, as with sparse ones, a breath costs as much as a whole fit.
  const Index center_bytes = 8 * k * centers.cols;
  const Index affordable = (data.total_rows() * data.rows().row_bytes() + (4 << 20)) / center_bytes;

  Fit best;
  Index depth = deepest;
  Index breath = 0;
  const Kept kept(stop.journal, "refinement", [&](Archive& archive) {
    archive.shared(depth, breath);
    keep(archive, best, data);
  });
  if (!kept.restored()) best = lloyd(data, std::move(centers), briefly);
  for (; depth > deepest / 8 && best.inertia > 0 && breath < affordable; safe_point(stop.journal)) {
    data.comm().report({"refining", 1 - ratio(depth, deepest), "loss", best.inertia});
    Fit trial = lloyd(data, split_costliest(data, best, depth, random.stream(breath++)), briefly);
    if (std::ranges::min(trial.masses) <= 0) {
      depth = shallower(depth);
      continue;
    }
    while (trial.centers.rows > k) merge_cheapest(data, trial, k);
    trial = lloyd(data, std::move(trial.centers), briefly);
    if (trial.inertia > best.inertia * (1 - worthwhile_gain)) depth = shallower(depth);
    if (trial.inertia < best.inertia) best = std::move(trial);
  }
  return std::move(best.centers);
}

}  // namespace

Centers refine(const Dataset& data, Centers centers, const Fit* guide, Index rows_per_center,
               Stop stop, Random random) {
  constexpr Index fewest = 4096;
  const Index size =
      std::min(std::max(rows_per_center * centers.rows, fewest), data.total_rows() / 4);
  if (size < std::max(32 * centers.rows, fewest))
    return breathe(data, std::move(centers), stop, random);
  Sample sample = draw_sample(data, guide, size, random.stream(-1));
  return breathe(data.subset(sample.rows, std::move(sample.weights)), std::move(centers), stop,
                 random);
}

}  // namespace rowflock::clustering
