#include "kernels/neighbor_search.hpp"

#include <cmath>
#include <utility>

#include "core/random.hpp"

namespace rowflock::kernels {

NeighborSearch::NeighborSearch(PointsView queries, Index first_query, Grid grid, Index n_neighbors)
    : queries_(queries),
      first_query_(first_query),
      grid_(std::move(grid)),
      queries_on_grid_(queries, grid_),
      nearest_(queries.rows, n_neighbors, Neighbor{}) {}

void NeighborSearch::scan(PointsView points, Index first_point) {
  const GridRows on_grid(points, grid_);
  // In sorted input each point would beat the one before it. In random order few do.
  const Buffer<Local> order = Random(0).permutation(points.rows);
  constexpr Index cache_bytes = Index{384} << 10;
  const Index fits_cache = round_up(cache_bytes / (on_grid.pairs * 4) + 1, 2 * block);
  for (Index done = 0; done < points.rows;) {
    // Early panels are small, because the limits that they are screened with are still loose.
    const Index size =
        std::min({round_up(scanned_ / 2 + 1, block), fits_cache, points.rows - done});
    scan_panel(points, first_point, on_grid, std::span(order).subspan(done, size));
    done += size;
    scanned_ += size;
  }
}

void NeighborSearch::scan_panel(PointsView points, Index first_point, const GridRows& on_grid,
                                std::span<const Local> members) {
  constexpr Index chunk = 64;
  const Kernels& kernel = active();
  const Panel panel(on_grid, members);
  const float margin = slack(queries_on_grid_.rounding, panel.rounding);
  std::vector<Local> list;
  std::vector<std::int32_t> limits;
  std::vector<Match> matches;
  std::vector<double> squares;
  for (Index first = 0; first < queries_.rows; first += chunk) {
    list.clear();
    limits.clear();
    matches.clear();
    for (Index query = first; query < std::min(first + chunk, queries_.rows); ++query) {
      const double reach = std::sqrt(nearest_.row(query).back().square) * grid_.scale;
      list.push_back(static_cast<Local>(query));
      limits.push_back(half_square_limit(reach, margin));
    }
    kernel.screen_within(queries_on_grid_, list, limits.data(), panel, {0, panel.count}, matches);
    for (Match& match : matches) match = {list[match.row], members[match.other]};
    squares.resize(matches.size());
    kernel.distances(queries_, points, matches, squares.data());
    for (std::size_t i = 0; i < matches.size(); ++i) {
      const Index row = first_point + matches[i].other;
      if (row == first_query_ + matches[i].row) continue;
      offer(nearest_.row(matches[i].row), {squares[i], row});
    }
  }
}

}  // namespace rowflock::kernels
