#include "k_means/options.hpp"

#include "comm/sharers.hpp"
#include "core/text.hpp"
#include "points/directions.hpp"
#include "points/intake.hpp"

namespace rowflock::k_means {

TooFewPoints::TooFewPoints(Index k, Index count, bool are_weighted)
    : InputError(fmt::format("k = {}, but there {} only {}{}; lower `n_clusters`", k,
                             count == 1 ? "is" : "are", counted(count, "distinct point"),
                             are_weighted ? " with weight" : "")),
      distinct(static_cast<Label>(count)) {}

void check_options(const Dataset& data, const KMeansOptions& options, std::optional<Label> most_k) {
  const Label k = most_k.value_or(options.n_clusters);
  if (most_k && (options.n_clusters < 2 || k < options.n_clusters))
    refuse("a range of k must ascend from 2 or more, unlike {}:{}", options.n_clusters, k);
  if (most_k && options.initial_centers)
    refuse("a range of k cannot start from the centres of `initial_centers`");
  if (k < 1) refuse("`n_clusters` must be at least 1, not {}", k);
  if (k > data.total_rows())
    refuse("k = {} exceeds the {} rows; lower `n_clusters`", k, data.total_rows());
  check_nearest(options.n_nearest, options.n_clusters);
  if (options.n_init < 1) refuse("`n_init` must be at least 1, not {}", options.n_init);
  if (options.max_iter < 0) refuse("`max_iter` must not be negative");
  if (!(options.tol >= 0)) refuse("`tol` must be 0 or more, not {}", options.tol);
  if (!options.initial_centers) return;
  if (options.initial_centers->rows != k) {
    refuse("`initial_centers` has {} starting centres, but k = {}", options.initial_centers->rows,
           k);
  }
  check_centers(*options.initial_centers, data.rows().dim());
  if (options.n_init > 1)
    refuse("`n_init` {} needs random starts, not given centres", options.n_init);
}

std::optional<SizeBounds> checked_bounds(const Dataset& data, const KMeansOptions& options) {
  if (!options.min_size && !options.max_size) return std::nullopt;
  if (options.solver != Solver::als) refuse("`min_size` and `max_size` need `solver = als`");
  if (data.comm().any(data.is_weighted())) {
    refuse("`min_size` and `max_size` count rows, and cannot be combined with `weights`");
  }
  const Index n = data.total_rows();
  const Index k = options.n_clusters;
  const SizeBounds bounds{options.min_size.value_or(1), options.max_size.value_or(n)};
  if (bounds.least < 0 || bounds.least > n / k) {
    refuse("`min_size` {} is impossible: {} rows in {} clusters allow 0 to {}", bounds.least, n, k,
           n / k);
  }
  if (bounds.most < ceil_div(n, k)) {
    refuse("`max_size` {} is impossible: {} rows in {} clusters need at least {}", bounds.most, n,
           k, ceil_div(n, k));
  }
  return SizeBounds{std::max<Index>(bounds.least, 1), std::min(bounds.most, n)};
}

void check_centers(const Centers& centers, Index dim) {
  if (centers.rows < 1 || centers.cols != dim) {
    refuse("the centres are {} × {}, but the points have {} columns", centers.rows, centers.cols,
           dim);
  }
  if (kernels::active().dynamic_range(centers).largest > largest_value)
    refuse("a centre is not finite, or is too large to square");
}

void check_nearest(Label n_nearest, Index k) {
  if (n_nearest < 0 || n_nearest > k)
    refuse("`n_nearest` must be from 1 to k = {}, not {}", k, n_nearest);
}

Centers usable_centers(const Comm& comm, const Centers& given, Metric metric) {
  constexpr double unit_rounding = 1e-12;
  std::vector<double> squares(given.rows, 1.0);
  if (metric == Metric::cosine) kernels::squared_lengths(given, squares.data());
  if (const auto zero = std::ranges::find(squares, 0.0); zero != squares.end())
    refuse("centre {} is zero, and has no direction for the cosine metric", zero - squares.begin());
  return shared_matrix(comm, given.rows, given.cols, [&](Index c, std::span<double> center) {
    std::ranges::copy(given.row(c), center.begin());
    if (std::abs(squares[c] - 1) >= unit_rounding) make_unit(center);
  });
}

}  // namespace rowflock::k_means
