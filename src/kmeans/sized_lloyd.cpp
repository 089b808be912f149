#include "kmeans/sized_lloyd.hpp"

#include <cmath>

#include "kmeans/cluster_sums.hpp"
#include "kmeans/seeding.hpp"
#include "kmeans/sized_assignment.hpp"
#include "points/intake.hpp"

namespace rowflock::clustering {
namespace {

struct PricedFit {
  Fit fit;
  std::vector<double> prices;
};

PricedFit iterate(const Dataset& data, Centers centers, std::vector<double> prices,
                  SizeBounds bounds, Stop stop) {
  ClusterSums sums(data, centers.rows);
  Buffer<Label> labels(data.rows().size(), -1);
  const auto assign = [&] {
    const Buffer<Label> next = assign_within_bounds(data, centers, bounds, prices);
    std::vector<Move> moves;
    for (Local row = 0; row < std::ssize(next); ++row) {
      if (next[row] != labels[row]) moves.push_back({row, labels[row], next[row]});
    }
    labels = next;
    sums.apply(moves);
    sums.allreduce();
  };
  assign();
  const double least_shift = stop.tol * sums.mean_variance();
  bool converged = false;
  int iterations = 0;
  for (; !converged && iterations < stop.max_iter; ++iterations) {
    converged = sums.update(centers) <= least_shift;
    data.comm().report(
        {"balancing sizes", ratio(iterations, stop.max_iter), "loss", sums.loss().value_or(0)});
    if (!converged) assign();
  }
  Fit fit = evaluate(data, std::move(centers), std::move(labels), sums.masses());
  fit.iterations = iterations;
  fit.converged = converged;
  return {std::move(fit), std::move(prices)};
}

}  // namespace

Fit sized_lloyd(const Dataset& data, Centers centers, SizeBounds bounds, Stop stop, bool explore,
                Random random) {
  const Index k = centers.rows;
  const std::vector<double> free(k, 0.0);
  if (!explore) return iterate(data, std::move(centers), free, bounds, stop).fit;

  const Index size = std::max<Index>(4096, 64 * k);
  const Dataset sample =
      data.subset(stratified_rows(data.comm(), data.rows().size(), size, random));
  const double share =
      static_cast<double>(sample.total_rows()) / static_cast<double>(data.total_rows());
  const SizeBounds scaled{std::max<Index>(1, std::floor(share * bounds.least)),
                          static_cast<Index>(std::ceil(share * bounds.most))};
  const Stop briefly{std::min(stop.max_iter, 40), stop.tol};
  PricedFit best = iterate(sample, std::move(centers), free, scaled, briefly);
  // Tight bounds want centres where the rows are dense, which is where random rows fall. The more
  // clusters there are, the less one start differs from another.
  for (Index start = 0; start < std::clamp<Index>(200 / k, 1, 10); ++start) {
    PricedFit other =
        iterate(sample, seed_randomly(sample, k, random.stream(start)), free, scaled, briefly);
    if (other.fit.inertia < best.fit.inertia) best = std::move(other);
  }
  return iterate(data, std::move(best.fit.centers), std::move(best.prices), bounds, stop).fit;
}

}  // namespace rowflock::clustering
