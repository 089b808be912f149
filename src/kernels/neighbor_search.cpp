#include "kernels/neighbor_search.hpp"

#include <cmath>

#include "core/random.hpp"
#include "core/rows.hpp"

namespace rowflock::kernels {
namespace {

Buffer<Local> shuffled(std::span<const Local> members) {
  Buffer<Local> order = Random(0).permutation(std::ssize(members));
  for (Local& member : order) member = members[member];
  return order;
}

}  // namespace

std::vector<Match> possibly_within(const GridRows& rows, std::span<const Local> list,
                                   std::span<const double> squares, double scale,
                                   const Panel& panel) {
  const float margin = slack(rows.rounding, panel.rounding);
  Buffer<std::int32_t> limits(list.size());
  for (std::size_t i = 0; i < list.size(); ++i)
    limits[i] = half_square_limit(std::sqrt(squares[i]) * scale, margin);
  std::vector<Hit> hits;
  active().screen_within(rows, list, limits.data(), panel, {0, panel.count}, nullptr, hits);
  std::vector<Match> matches(hits.size());
  std::ranges::transform(hits, matches.begin(), &Hit::match);
  return matches;
}

Candidates::Candidates(NamedPoints from, const GridRows& on_grid, std::span<const Local> members)
    : from_(from),
      members_(shuffled(members)),
      panel_(on_grid, members_),
      clipped_(take_rows(on_grid.clipped.data(), 1, members_).values) {}

Candidates::Candidates(NamedPoints from, const GridRows& on_grid, Buffer<Local> members,
                       Panel panel)
    : from_(from),
      members_(std::move(members)),
      panel_(std::move(panel)),
      clipped_(take_rows(on_grid.clipped.data(), 1, members_).values) {}

Candidates::Candidates(NamedPoints from, const Grid& grid)
    : Candidates(from, GridRows(from.points, grid), iota(from.points.rows)) {}

NeighborSearch::NeighborSearch(NamedPoints queries, const Grid& grid, Matrix<Neighbor>& nearest)
    : queries_(queries), scale_(grid.scale), on_grid_(queries.points, grid), nearest_(nearest) {}

void NeighborSearch::scan(const Candidates& candidates, std::span<const Local> listed_queries,
                          Matrix<Neighbor>* their_lists) {
  if (listed_queries.empty()) return;
  constexpr Index cache_bytes = Index{384} << 10;
  const Index fits_cache = round_up(cache_bytes / (on_grid_.words * 4) + 1, 2 * block);
  const Index count = candidates.panel_.count;
  // While limits are loose, many candidates pass the screen, so few are shown at a time.
  const bool loose = std::ranges::any_of(
      listed_queries, [&](Local query) { return std::isinf(nearest_.row(query).back().square); });
  for (Index done = 0; done < count;) {
    const Index size = std::min(loose ? std::max(done, block) : count, fits_cache);
    const Range slots{done, std::min(done + size, count)};
    scan_slots(candidates, slots, listed_queries, their_lists);
    done = slots.end;
  }
}

void NeighborSearch::scan_slots(const Candidates& candidates, Range slots,
                                std::span<const Local> listed_queries,
                                Matrix<Neighbor>* their_lists) {
  constexpr Index chunk = 64;
  const float margin =
      slack(on_grid_.rounding, images_ ? images_->originals->rounding : candidates.panel_.rounding);
  const double to_grid = scale_ * scale_ / 2;
  const auto limit_of = [&](std::span<const Neighbor> list) {
    const double square = list.back().square;
    return half_square_limit(std::sqrt(square) * scale_, square * to_grid > trusted_ ? 0 : margin);
  };
  slot_limits_.assign(their_lists != nullptr ? round_up(slots.size(), block) : 0, 0);
  for_each_piece({0, std::ssize(listed_queries)}, chunk, [&](Range piece) {
    const auto list = listed_queries.subspan(piece.begin, piece.size());
    limits_.clear();
    for (const Local query : list) limits_.push_back(limit_of(nearest_.row(query)));
    for (Index s = slots.begin; their_lists != nullptr && s < slots.end; ++s)
      slot_limits_[s - slots.begin] = limit_of(their_lists->row(candidates.members_[s]));
    hits_.clear();
    if (images_) {
      screen_through_images(candidates, slots, list);
    } else {
      active().screen_within(on_grid_, list, limits_.data(), candidates.panel_, slots,
                             their_lists != nullptr ? slot_limits_.data() : nullptr, hits_);
    }
    offer_hits(candidates, list, their_lists);
  });
}

void NeighborSearch::screen_through_images(const Candidates& candidates, Range slots,
                                           std::span<const Local> list) {
  const float margin = slack(images_->queries.rounding, candidates.panel_.rounding);
  image_limits_.clear();
  for (const Local query : list)
    image_limits_.push_back(
        half_square_limit(std::sqrt(nearest_.row(query).back().square) * images_->scale, margin));
  active().screen_within(images_->queries, list, image_limits_.data(), candidates.panel_, slots,
                         nullptr, hits_);
  matches_.clear();
  for (const Hit& hit : hits_)
    matches_.push_back({list[hit.match.row], candidates.members_[hit.match.other]});
  half_squares_.resize(matches_.size() + block);
  active().screen_matches(on_grid_, *images_->originals, matches_, half_squares_.data());
  for (std::size_t i = 0; i < hits_.size(); ++i) hits_[i].half_square = half_squares_[i];
  std::erase_if(hits_, [&](const Hit& hit) { return hit.half_square > limits_[hit.match.row]; });
}

void NeighborSearch::offer_hits(const Candidates& candidates, std::span<const Local> list,
                                Matrix<Neighbor>* their_lists) {
  const auto offer_match = [&](Match match, double square) {
    const Index row = candidates.from_.rows[match.other];
    if (row == queries_.rows[match.row]) return;
    if (their_lists == nullptr) return offer(nearest_.row(match.row), {square, row});
    offer_once(nearest_.row(match.row), {square, row});
    offer_once(their_lists->row(match.other), {square, queries_.rows[match.row]});
  };
  const double from_grid = 2 / (scale_ * scale_);
  matches_.clear();
  floors_.clear();
  for (const auto [listed, half_square] : hits_) {
    const Match match{list[listed.row], candidates.members_[listed.other]};
    const bool is_trusted = half_square > trusted_;
    if (is_trusted && (on_grid_.clipped[match.row] | candidates.clipped_[listed.other]) == 0) {
      offer_match(match, from_grid * half_square);
    } else {
      matches_.push_back(match);
      // Below what the screen went by, a distance would make the lists depend on the order of the
      // scan.
      floors_.push_back(is_trusted ? from_grid * half_square : 0);
    }
  }
  squares_.resize(matches_.size());
  active().distances(queries_.points, candidates.from_.points, matches_, squares_.data());
  for (std::size_t i = 0; i < matches_.size(); ++i)
    offer_match(matches_[i], std::max(squares_[i], floors_[i]));
}

Matrix<Neighbor> nearest_among(NamedPoints queries, NamedPoints points, const Grid& grid,
                               Index count) {
  Matrix<Neighbor> nearest(queries.points.rows, count, Neighbor{});
  constexpr Index cached_values = Index{1} << 18;
  NeighborSearch search(queries, grid, nearest);
  for_each_piece(
      {0, nearest.rows > 0 ? points.points.rows : 0},
      round_up(ceil_div(cached_values, points.points.dim), 2 * block), [&](Range piece) {
        search.scan(Candidates(
            {slice(points.points, piece), points.rows.subspan(piece.begin, piece.size())}, grid));
      });
  return nearest;
}

}  // namespace rowflock::kernels
