#include "kmeans/lloyd.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "kmeans/cluster_sums.hpp"

namespace rowflock::clustering {
namespace {

/// Up to `count` rows of positive cost, dearest first. Their costs differ, so that copies of one
/// row are not all chosen.
std::vector<Index> dearest_rows(const Dataset& data, std::span<const double> costs,
                                std::size_t count) {
  struct Entry {
    double cost;
    Index row;
  };
  std::map<double, Index> dearest;
  const auto consider = [&](Entry entry) {
    if (entry.cost <= (dearest.size() < count ? 0 : dearest.begin()->first)) return;
    dearest.emplace(entry.cost, entry.row);
    if (dearest.size() > count) dearest.erase(dearest.begin());
  };
  for (Index i = 0; i < std::ssize(costs); ++i) consider({costs[i], data.mine().begin + i});
  std::vector<Entry> mine;
  mine.reserve(dearest.size());
  for (const auto& [cost, row] : dearest) mine.push_back({cost, row});
  dearest.clear();
  for (const Entry entry : data.comm().concatenate(mine)) consider(entry);

  std::vector<Index> rows;
  for (auto entry = dearest.rbegin(); entry != dearest.rend(); ++entry)
    rows.push_back(entry->second);
  return rows;
}

/// Puts the centres of empty clusters on the rows that cost most. Returns whether any moved.
bool relocate_empty(const Dataset& data, const ClusterSums& sums, std::span<const Label> labels,
                    Centers& centers) {
  std::vector<Index> empty;
  for (Index cluster = 0; cluster < centers.rows; ++cluster) {
    if (sums.mass(cluster) <= 0) empty.push_back(cluster);
  }
  if (empty.empty()) return false;
  const Centers places =
      data.rows_at(dearest_rows(data, data.costs(centers, labels), empty.size()));
  for (Index i = 0; i < places.rows; ++i) std::ranges::copy(places.row(i), &centers(empty[i], 0));
  return places.rows > 0;
}

/// The Z step. Returns whether any row moved.
bool assign(const Dataset& data, Assigner& assigner, ClusterSums& sums, Centers& centers) {
  const auto pass = [&] {
    assigner.reassign(centers, [&](std::span<const Move> moves) { sums.apply(moves); });
    return sums.allreduce();
  };
  const bool moved = pass();
  while (relocate_empty(data, sums, assigner.labels(), centers) && pass()) {
  }
  return moved;
}

}  // namespace

Fit lloyd(const Dataset& data, Centers centers, Stop stop) {
  std::unique_ptr<Assigner> assigner;
  std::optional<ClusterSums> sums;
  data.comm().agree([&] {
    assigner = data.rows().assigner(centers);
    sums.emplace(data, centers.rows);
  });

  bool moved = assign(data, *assigner, *sums, centers);
  const double least_shift = stop.tol * sums->mean_variance();
  // With too few distinct rows, each already sits on a centre.
  bool converged = std::ranges::min(sums->masses()) <= 0;
  int iterations = 0;
  std::vector<double> curve;
  for (; !converged && iterations < stop.max_iter; ++iterations) {
    converged = sums->update(centers) <= least_shift;
    if (const auto loss = stop.is_main ? sums->loss() : std::nullopt) {
      curve.push_back(*loss);
      data.comm().report({"iterating", ratio(iterations, stop.max_iter), "loss", *loss});
    }
    if (moved) moved = assign(data, *assigner, *sums, centers);
  }

  Buffer<Label> labels = assigner->release_labels();
  assigner.reset();
  Fit fit = evaluate(data, std::move(centers), std::move(labels), sums->masses());
  fit.iterations = iterations;
  fit.converged = converged || !moved;
  fit.loss_curve = std::move(curve);
  return fit;
}

Fit conclude(const Dataset& data, Centers centers) {
  Fit fit = assign_nearest(data, std::move(centers));
  return std::ranges::min(fit.masses) > 0 ? std::move(fit) : lloyd(data, fit.centers, {0, 0});
}

}  // namespace rowflock::clustering
