#include "kernels/nearest_of_few.hpp"

#include <tuple>

#include "kernels/neighbor_search.hpp"

namespace rowflock::kernels {

NearestOfFew::NearestOfFew(const Matrix<double>& points, const Grid& grid, Index most_queries)
    : points_(points),
      grid_(grid),
      points_on_grid_(points, grid),
      panel_(points_on_grid_),
      on_grid_(most_queries, grid),
      all_(iota(most_queries)),
      screening_(most_queries) {}

void NearestOfFew::find(PointsView queries, Label* nearest) {
  on_grid_.put(queries, grid_, 0);
  active().screen_nearest(on_grid_, std::span(all_).first(queries.rows), panel_, {0, panel_.count},
                          screening_);
  std::copy_n(screening_.slot.data(), queries.rows, nearest);
  std::vector<Match> unsure;
  for (Local i = 0; i < queries.rows; ++i) {
    if (screening_.rest[i] <= screening_.upper[i] || on_grid_.is_clipped(i) ||
        points_on_grid_.is_clipped(nearest[i]))
      unsure.push_back({i, nearest[i]});
  }
  if (!unsure.empty()) settle(queries, unsure, nearest);
}

void NearestOfFew::settle(PointsView queries, std::span<const Match> unsure, Label* nearest) const {
  std::vector<double> best(unsure.size());
  active().distances(queries, points_, unsure, best.data());
  std::vector<Local> open;
  for (const Match match : unsure) open.push_back(match.row);
  const std::vector<Match> listed = possibly_within(on_grid_, open, best, grid_.scale, panel_);
  std::vector<Match> matches = listed;
  for (Match& match : matches) match.row = open[match.row];
  std::vector<double> exact(matches.size());
  active().distances(queries, points_, matches, exact.data());
  for (std::size_t m = 0; m < matches.size(); ++m) {
    const auto [query, point] = matches[m];
    double& square = best[listed[m].row];
    if (Neighbor{exact[m], point} < Neighbor{square, nearest[query]})
      std::tie(square, nearest[query]) = std::pair(exact[m], point);
  }
}

}  // namespace rowflock::kernels
