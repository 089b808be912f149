#include "kmeans/lloyd.hpp"

#include <algorithm>
#include <map>
#include <optional>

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

Fit alternate(const Dataset& data, Centers centers, ClusterSums& sums, Stop stop,
              const std::function<bool(Centers&)>& assign) {
  Fit fit;
  double least_shift = 0;
  // Labels and sums follow exactly from the centres.
  const Kept kept(stop.journal, "iteration", [&](Archive& archive) {
    archive.shared(centers, fit.iterations, fit.loss_curve, least_shift);
  });
  bool moved = assign(centers);
  if (!kept.restored()) least_shift = stop.tol * sums.mean_variance();
  // With too few distinct rows, each already sits on a centre.
  fit.converged = std::ranges::min(sums.masses()) <= 0;
  while (!fit.converged && fit.iterations < stop.max_iter) {
    fit.converged = sums.update(centers) <= least_shift;
    ++fit.iterations;
    if (const auto loss = stop.is_main ? sums.loss() : std::nullopt) {
      fit.loss_curve.push_back(*loss);
      data.comm().report({"iterating", ratio(fit.iterations, stop.max_iter), "loss", *loss});
    }
    if (!fit.converged && fit.iterations < stop.max_iter) safe_point(stop.journal);
    if (moved) moved = assign(centers);
  }
  fit.converged = fit.converged || !moved;
  fit.centers = std::move(centers);
  fit.masses = sums.masses();
  return fit;
}

Fit lloyd(const Dataset& data, Centers centers, Stop stop) {
  std::unique_ptr<Assigner> assigner;
  std::optional<ClusterSums> sums;
  data.comm().agree([&] {
    assigner = data.rows().assigner(centers);
    sums.emplace(data, centers.rows);
  });
  Fit fit = alternate(data, std::move(centers), *sums, stop,
                      [&](Centers& now) { return assign(data, *assigner, *sums, now); });
  fit.labels = assigner->release_labels();
  assigner.reset();
  return evaluate(data, std::move(fit));
}

Fit conclude(const Dataset& data, Centers centers) {
  Fit fit = assign_nearest(data, std::move(centers));
  return std::ranges::min(fit.masses) > 0 ? std::move(fit) : lloyd(data, fit.centers, {0, 0});
}

}  // namespace rowflock::clustering
