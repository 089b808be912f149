#include "kmeans/sized_lloyd.hpp"

#include <cmath>

#include "kmeans/cluster_sums.hpp"
#include "kmeans/seeding.hpp"
#include "kmeans/sized_assignment.hpp"
#include "points/intake.hpp"

namespace rowflock::clustering {
namespace {

/// Each cluster's price is where the search for the next assignment starts.
Fit iterate(const Dataset& data, Centers centers, std::vector<double>& prices, SizeBounds bounds,
            Stop stop) {
  ClusterSums sums(data, centers.rows);
  Buffer<Label> labels(data.rows().size(), -1);
  const Kept kept(stop.journal, "prices", [&](Archive& archive) { archive.shared(prices); });
  Fit fit = alternate(data, std::move(centers), sums, stop, [&](const Centers& now) {
    const Buffer<Label> next = assign_within_bounds(data, now, bounds, prices);
    std::vector<Move> moves;
    for (Local row = 0; row < std::ssize(next); ++row) {
      if (next[row] != labels[row]) moves.push_back({row, labels[row], next[row]});
    }
    labels = next;
    sums.apply(moves);
    return sums.allreduce();
  });
  // No label is promised its nearest centre here, so the centres can have the last word.
  if (fit.iterations > 0) sums.update(fit.centers);
  fit.labels = std::move(labels);
  return evaluate(data, std::move(fit));
}

struct Start {
  Centers centers;
  std::vector<double> prices;
};

Start best_on_sample(const Dataset& data, const Start& given, SizeBounds bounds, Stop stop,
                     Random random) {
  const Index k = given.centers.rows;
  const Index size = std::max<Index>(4096, 64 * k);
  const Dataset sample =
      data.subset(stratified_rows(data.comm(), data.rows().size(), size, random));
  const double share = ratio(sample.total_rows(), data.total_rows());
  const SizeBounds scaled{std::max<Index>(1, std::floor(share * bounds.least)),
                          static_cast<Index>(std::ceil(share * bounds.most))};
  const Stop briefly{std::min(stop.max_iter, 40), stop.tol, false, stop.journal};
  // Tight bounds want centres where the rows are dense, which is where random rows fall. The more
  // clusters there are, the less one start differs from another.
  const Index random_starts = std::clamp<Index>(200 / k, 1, 10);
  Start best;
  double least = 0;
  Index start = -1;
  const Kept kept(stop.journal, "bounded starts", [&](Archive& archive) {
    archive.shared(start, least, best.centers, best.prices);
  });
  for (; start < random_starts; ++start, safe_point(stop.journal)) {
    data.comm().report({"trying starts", ratio(start + 1, random_starts + 1)});
    std::vector<double> prices = given.prices;
    Fit fit =
        iterate(sample, start < 0 ? given.centers : seed_randomly(sample, k, random.stream(start)),
                prices, scaled, briefly);
    if (start >= 0 && fit.inertia >= least) continue;
    least = fit.inertia;
    best = {std::move(fit.centers), std::move(prices)};
  }
  return best;
}

}  // namespace

Fit sized_lloyd(const Dataset& data, Centers centers, SizeBounds bounds, Stop stop, bool explore,
                Random random) {
  const std::vector<double> free(centers.rows, 0.0);
  const Start given{std::move(centers), free};
  const Milestone<Start> start(
      stop.journal, "bounded start",
      [&] { return explore ? best_on_sample(data, given, bounds, stop, random) : given; },
      [](Archive& archive, Start& kept) { archive.shared(kept.centers, kept.prices); });
  std::vector<double> prices = start.value.prices;
  return iterate(data, start.value.centers, prices, bounds, stop);
}

}  // namespace rowflock::clustering
