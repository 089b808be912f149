#include "kmeans/solve.hpp"

#include "kmeans/gradient_descent.hpp"
#include "kmeans/minibatch.hpp"
#include "kmeans/refine.hpp"
#include "kmeans/seeding.hpp"
#include "kmeans/sized_lloyd.hpp"

namespace rowflock::clustering {
namespace {

void check_options(const Dataset& data, const KMeansOptions& options) {
  const Label k = options.n_clusters;
  if (k < 1) refuse("k must be at least 1, not {}", k);
  if (k > data.total_rows()) refuse("k = {} exceeds the {} rows", k, data.total_rows());
  if (options.n_init < 1) refuse("--n-init must be at least 1, not {}", options.n_init);
  if (options.max_iter < 0) refuse("--max-iter must not be negative");
  if (!(options.tol >= 0)) refuse("--tol must be 0 or more, not {}", options.tol);
  if (!options.initial_centers) return;
  if (options.initial_centers->rows != k) {
    refuse("there are {} starting centres, but k = {}", options.initial_centers->rows, k);
  }
  check_centers(data, *options.initial_centers);
  if (options.n_init > 1)
    refuse("--n-init {} needs random starts, not given centres", options.n_init);
}

std::optional<SizeBounds> checked_bounds(const Dataset& data, const KMeansOptions& options) {
  if (!options.min_size && !options.max_size) return std::nullopt;
  if (options.solver != Solver::als) refuse("--min-size and --max-size need --solver als");
  if (data.comm().any(data.is_weighted())) {
    refuse("--min-size and --max-size count rows, and cannot be combined with --weights");
  }
  const Index n = data.total_rows();
  const Index k = options.n_clusters;
  const SizeBounds bounds{options.min_size.value_or(1), options.max_size.value_or(n)};
  if (bounds.least < 0 || bounds.least > n / k) {
    refuse("--min-size {} is impossible: {} rows in {} clusters allow 0 to {}", bounds.least, n, k,
           n / k);
  }
  if (bounds.most < ceil_div(n, k)) {
    refuse("--max-size {} is impossible: {} rows in {} clusters need at least {}", bounds.most, n,
           k, ceil_div(n, k));
  }
  return SizeBounds{std::max<Index>(bounds.least, 1), std::min(bounds.most, n)};
}

/// One start of one solver.
class Attempt {
 public:
  Attempt(const Dataset& data, const KMeansOptions& options, Random random, Stopwatch& watch)
      : data_(data),
        options_(options),
        random_(random),
        watch_(watch),
        stop_{options.max_iter, options.tol, true, Checkpoints::journal(options.checkpoints)} {}

  Fit run(std::optional<SizeBounds> bounds) const {
    if (!bounds) return unbounded();
    Milestone<Fit> free(
        stop_.journal, "unbounded fit", [&] { return unbounded(); }, keep_fit());
    const auto fits = [&](double size) { return bounds->violation(static_cast<Index>(size)) == 0; };
    if (std::ranges::all_of(free.value.masses, fits)) return std::move(free.value);
    watch_.lap("iterate");
    const bool explore = refines() && !options_.initial_centers;
    Fit fit = sized_lloyd(data_, free.value.centers, *bounds, stop_, explore, random_.stream(4));
    watch_.lap("balance");
    return fit;
  }

 private:
  bool refines() const {
    return options_.refine && options_.n_clusters > 1 && options_.max_iter > 0;
  }

  bool seeds_well() const {
    return options_.solver != Solver::gradient_descent &&
           options_.init == Seeding::kmeans_plus_plus && !options_.initial_centers;
  }

  std::function<void(Archive&, Fit&)> keep_fit() const {
    return [this](Archive& archive, Fit& fit) { keep(archive, fit, data_); };
  }

  Fit unbounded() const {
    const Milestone<Centers> start(stop_.journal, "start", [&] { return starting_centers(); });
    Fit fit = from(start.value);
    const auto distinct = std::ranges::count_if(fit.masses, [](double mass) { return mass > 0; });
    if (distinct < options_.n_clusters) {
      refuse("k = {}, but there {} only {} distinct point{}{}", options_.n_clusters,
             distinct == 1 ? "is" : "are", distinct, distinct == 1 ? "" : "s",
             data_.comm().any(data_.is_weighted()) ? " with weight" : "");
    }
    return fit;
  }

  Fit from(const Centers& start) const {
    if (options_.solver == Solver::gradient_descent)
      return gradient_descent(data_, start, stop_, !options_.initial_centers, random_.stream(2));
    if (options_.solver == Solver::minibatch)
      return minibatch(data_, start, options_.max_iter, random_.stream(2), stop_.journal);
    if (seeds_well() || !refines()) return lloyd(data_, start, stop_);

    // The user's own start may be better than what a sample can improve on.
    Milestone<Fit> plain(
        stop_.journal, "plain fit", [&] { return lloyd(data_, start, stop_); }, keep_fit());
    watch_.lap("iterate");
    const Milestone<Centers> moved(stop_.journal, "refined", [&] {
      return refine(data_, plain.value.centers, &plain.value, 2048, stop_, random_.stream(3));
    });
    watch_.lap("refine");
    Fit other = lloyd(data_, moved.value, stop_);
    return other.inertia < plain.value.inertia ? std::move(other) : std::move(plain.value);
  }

  Seeds draw_seeds() const {
    data_.comm().report({"seeding"});
    if (seeds_well()) return seed_plus_plus(data_, options_.n_clusters, random_.stream(1));
    if (!options_.initial_centers)
      return {seed_randomly(data_, options_.n_clusters, random_.stream(0)), {}};
    Centers centers = *options_.initial_centers;
    for (Index c = 0; c < centers.rows; ++c) {
      if (!data_.project(centers.row(c)))
        refuse("starting centre {} is zero, and has no direction", c);
    }
    return {std::move(centers), {}};
  }

  Centers starting_centers() const {
    Milestone<Seeds> seeds(
        stop_.journal, "seeds", [&] { return draw_seeds(); },
        [&](Archive& archive, Seeds& kept) {
          archive.shared(kept.centers);
          keep(archive, kept.rough, data_);
        });
    watch_.lap("seed");
    const bool in_batches = options_.solver == Solver::minibatch;
    if (!refines() || !(seeds_well() || in_batches)) return std::move(seeds.value.centers);
    Stop stop = stop_;
    if (in_batches)
      stop.max_iter = std::min(stop.max_iter, 2);  // the steps will settle the centres
    const Fit& rough = seeds.value.rough;
    Centers centers = refine(data_, seeds.value.centers, rough.masses.empty() ? nullptr : &rough,
                             in_batches ? 32 : 2048, stop, random_.stream(3));
    watch_.lap("refine");
    return centers;
  }

  const Dataset& data_;
  const KMeansOptions& options_;
  Random random_;
  Stopwatch& watch_;
  Stop stop_;
};

}  // namespace

void check_centers(const Dataset& data, const Centers& centers) {
  if (centers.rows < 1 || centers.cols != data.rows().dim()) {
    refuse("the centres are {} × {}, but the points have {} columns", centers.rows, centers.cols,
           data.rows().dim());
  }
  if (kernels::active().digits(centers).largest > 1e140)
    refuse("a centre is not finite, or is too large to square");
}

Fit solve(const Dataset& data, const KMeansOptions& options, Stopwatch& watch) {
  check_options(data, options);
  const std::optional<SizeBounds> bounds = checked_bounds(data, options);
  Fit best;
  int start = 0;
  const Kept kept(Checkpoints::journal(options.checkpoints), "starts", [&](Archive& archive) {
    archive.shared(start);
    keep(archive, best, data);
  });
  for (; start < options.n_init; ++start) {
    Fit fit = Attempt(data, options, Random(options.seed).stream(start), watch).run(bounds);
    watch.lap("iterate");
    if (start == 0 || fit.inertia < best.inertia) best = std::move(fit);
  }
  return best;
}

}  // namespace rowflock::clustering
