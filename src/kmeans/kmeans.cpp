#include "rowflock/kmeans.hpp"

#include <cmath>
#include <optional>

#include "comm/sums.hpp"
#include "kmeans/coreset.hpp"
#include "kmeans/dense_rows.hpp"
#include "kmeans/lloyd.hpp"
#include "kmeans/refine.hpp"
#include "kmeans/seeding.hpp"

namespace rowflock {
namespace {

using namespace clustering;

void check_options(const KMeansOptions& options, const Dataset& data) {
  const Label k = options.n_clusters;
  if (k < 1) refuse("k must be at least 1, not {}", k);
  if (k > data.total_rows()) refuse("k = {} exceeds the {} rows", k, data.total_rows());
  if (options.n_init < 1) refuse("n_init must be at least 1, not {}", options.n_init);
  if (options.max_iter < 0) refuse("max_iter must not be negative");
  if (!(options.tol >= 0)) refuse("tol must be 0 or more, not {}", options.tol);
  if (!options.initial_centers) return;
  const Centers& centers = *options.initial_centers;
  if (centers.rows != k || centers.cols != data.rows().dim()) {
    refuse("the starting centres are {} × {}, but k = {} and the points have {} columns",
           centers.rows, centers.cols, k, data.rows().dim());
  }
  if (kernels::active().digits(centers).largest > 1e140) {
    refuse("a starting centre is not finite, or is too large to square");
  }
  if (options.n_init > 1)
    refuse("n_init = {} needs random starts, not given centres", options.n_init);
}

/// One run of seeding, refinement and iteration for each call of run().
class Solver {
 public:
  Solver(const Dataset& data, const KMeansOptions& options, Stopwatch& watch)
      : data_(data),
        options_(options),
        k_(options.n_clusters),
        watch_(watch),
        stop_{options.max_iter, options.tol} {}

  Fit run(Random random) {
    if (options_.initial_centers) return improve(iterate(*options_.initial_centers), random);
    if (options_.init == Seeding::random) {
      return improve(iterate(seed_randomly(data_, k_, random.stream(0))), random);
    }
    auto [centers, rough] = seed_plus_plus(data_, k_, random.stream(1));
    watch_.lap("seed");
    if (refines()) centers = refined(std::move(centers), rough.get(), random);
    rough.reset();
    return iterate(std::move(centers));
  }

 private:
  bool refines() const { return options_.refine && k_ > 1 && options_.max_iter > 0; }

  Fit iterate(Centers centers) {
    Fit fit = lloyd(data_, std::move(centers), stop_);
    watch_.lap("iterate");
    return fit;
  }

  Fit improve(Fit fit, Random random) {
    if (!refines()) return fit;
    Fit other = iterate(refined(fit.centers, &fit, random));
    return other.inertia < fit.inertia ? std::move(other) : std::move(fit);
  }

  /// Where the centres belong shows in a sample as well as in all rows.
  Centers refined(Centers centers, const Fit* guide, Random random) {
    const Index size = std::min(2048 * k_, data_.total_rows() / 4);
    if (size < std::max<Index>(32 * k_, 4096)) {
      centers = refine(data_, std::move(centers), stop_, random.stream(3));
    } else {
      Sample sample = draw_sample(data_, guide, size, random.stream(4));
      const Dataset coreset(data_.comm(), data_.rows().gather(Comm(MPI_COMM_SELF), sample.rows),
                            std::move(sample.weights), data_.spherical());
      centers = refine(coreset, std::move(centers), stop_, random.stream(3));
    }
    watch_.lap("refine");
    return centers;
  }

  const Dataset& data_;
  const KMeansOptions& options_;
  Index k_;
  Stopwatch& watch_;
  Stop stop_;
};

}  // namespace

KMeansResult kmeans(MPI_Comm caller, PointsView points, const KMeansOptions& options) {
  Stopwatch watch;
  const Comm comm(caller);
  const Dataset data(comm, std::make_unique<DenseRows>(comm, points), {}, false);
  check_options(options, data);
  watch.lap("prepare");

  Solver solver(data, options, watch);
  Fit best;
  for (int start = 0; start < options.n_init; ++start) {
    Fit fit = solver.run(Random(options.seed).stream(start));
    const auto distinct = std::ranges::count_if(fit.masses, [](double mass) { return mass > 0; });
    if (distinct < options.n_clusters) {
      refuse("k = {}, but there {} only {} distinct point{}", options.n_clusters,
             distinct == 1 ? "is" : "are", distinct, distinct == 1 ? "" : "s");
    }
    fit.costs = {};
    if (start == 0 || fit.inertia < best.inertia) best = std::move(fit);
  }
  std::vector<Index> sizes(best.masses.begin(), best.masses.end());
  watch.lap("iterate");
  return {.labels = std::move(best.labels),
          .centers = std::move(best.centers),
          .sizes = std::move(sizes),
          .inertia = best.inertia,
          .iterations = best.iterations,
          .converged = best.converged,
          .seconds = watch.phases()};
}

}  // namespace rowflock
