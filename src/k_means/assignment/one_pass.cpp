#include "k_means/assignment/one_pass.hpp"

#include "comm/sums.hpp"
#include "kernels/nearest_of_few.hpp"
#include "points/intake.hpp"
#include "points/survey.hpp"

namespace rowflock::k_means {

Fit label_in_one_pass(const Comm& comm, DataView points, Metric metric, Centers centers,
                      bool with_costs) {
  const kernels::Grid grid = survey(comm, points, metric).grid;
  Fit fit{std::move(centers)};
  std::optional<kernels::NearestOfFew> search;
  comm.agree([&] {
    search.emplace(fit.centers, grid, cached_rows(points.dim()));
    fit.labels.resize(points.rows());
    fit.costs.resize(with_costs ? points.rows() : 0);
  });
  const Checked checked = check_rows(comm, points, metric, [&](PointsView block, Range rows) {
    Label* const labels = &fit.labels[rows.begin];
    search->find(block, labels);
    if (with_costs)
      kernels::active().distances_to_own(block, fit.centers, labels, &fit.costs[rows.begin]);
  });
  check_scale(checked.range);
  fit.inertia = sum_all(comm, fit.costs);
  return fit;
}

}  // namespace rowflock::k_means
