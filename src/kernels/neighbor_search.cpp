#include "kernels/neighbor_search.hpp"

#include <cmath>

#include "core/random.hpp"

namespace rowflock::kernels {
namespace {

Buffer<Local> shuffled(std::span<const Local> members) {
  Buffer<Local> order = Random(0).permutation(std::ssize(members));
  for (Local& member : order) member = members[member];
  return order;
}

}  // namespace

Buffer<Index> rows_from(Index first, Index count) {
  Buffer<Index> rows(count);
  std::iota(rows.begin(), rows.end(), first);
  return rows;
}

Candidates::Candidates(NamedPoints from, const GridRows& on_grid, std::span<const Local> members)
    : from_(from), members_(shuffled(members)), panel_(on_grid, members_) {}

Candidates::Candidates(NamedPoints from, const Grid& grid)
    : Candidates(from, GridRows(from.points, grid), iota(from.points.rows)) {}

NeighborSearch::NeighborSearch(NamedPoints queries, const Grid& grid, Matrix<Neighbor>& nearest)
    : queries_(queries), scale_(grid.scale), on_grid_(queries.points, grid), nearest_(nearest) {}

void NeighborSearch::scan(const Candidates& candidates, std::span<const Local> listed_queries) {
  constexpr Index cache_bytes = Index{384} << 10;
  constexpr std::size_t chunk = 64;
  const Index fits_cache = round_up(cache_bytes / (on_grid_.pairs * 4) + 1, 2 * block);
  const Index count = candidates.panel_.count;
  // While limits are loose, many candidates pass the screen, so few are shown at a time.
  const bool loose = std::ranges::any_of(
      listed_queries, [&](Local query) { return std::isinf(nearest_.row(query).back().square); });
  for (Index done = 0; done < count;) {
    const Index size = std::min(loose ? std::max(done, block) : count, fits_cache);
    const Range slots{done, std::min(done + size, count)};
    for (std::size_t first = 0; first < listed_queries.size(); first += chunk) {
      scan_slots(candidates, slots,
                 listed_queries.subspan(first, std::min(chunk, listed_queries.size() - first)));
    }
    done = slots.end;
  }
}

void NeighborSearch::scan_slots(const Candidates& candidates, Range slots,
                                std::span<const Local> list) {
  const float margin = slack(on_grid_.rounding, candidates.panel_.rounding);
  limits_.clear();
  for (const Local query : list) {
    limits_.push_back(
        half_square_limit(std::sqrt(nearest_.row(query).back().square) * scale_, margin));
  }
  matches_.clear();
  active().screen_within(on_grid_, list, limits_.data(), candidates.panel_, slots, matches_);
  for (Match& match : matches_) match = {list[match.row], candidates.members_[match.other]};
  squares_.resize(matches_.size());
  active().distances(queries_.points, candidates.from_.points, matches_, squares_.data());
  for (std::size_t i = 0; i < matches_.size(); ++i) {
    const Index row = candidates.from_.rows[matches_[i].other];
    if (row != queries_.rows[matches_[i].row])
      offer(nearest_.row(matches_[i].row), {squares_[i], row});
  }
}

Matrix<Neighbor> nearest_among(NamedPoints queries, NamedPoints points, const Grid& grid,
                               Index count) {
  Matrix<Neighbor> nearest(queries.points.rows, count, Neighbor{});
  NeighborSearch(queries, grid, nearest).scan(Candidates(points, grid));
  return nearest;
}

}  // namespace rowflock::kernels
