#pragma once

#include <algorithm>
#include <limits>

#include "kernels/kernels.hpp"

namespace rowflock::kernels {

/// Ordered by exact squared distance, then by row, so that ties fall the same way everywhere.
struct Neighbor {
  double square = std::numeric_limits<double>::infinity();
  Index row = std::numeric_limits<Index>::max();

  bool operator<(const Neighbor& other) const {
    return square < other.square || (square == other.square && row < other.row);
  }
};

/// Puts `candidate` into a list kept nearest first, if it beats the last entry.
inline void offer(std::span<Neighbor> nearest, Neighbor candidate) {
  if (!(candidate < nearest.back())) return;
  std::size_t place = nearest.size() - 1;
  for (; place > 0 && candidate < nearest[place - 1]; --place) nearest[place] = nearest[place - 1];
  nearest[place] = candidate;
}

/// The same for a candidate that the list may hold already.
inline void offer_once(std::span<Neighbor> nearest, Neighbor candidate) {
  if (candidate < nearest.back() && !std::ranges::contains(nearest, candidate.row, &Neighbor::row))
    offer(nearest, candidate);
}

/// Each (place in `list`, slot) that may truly lie within that row's squared distance, for a grid
/// of this scale.
std::vector<Match> possibly_within(const GridRows& rows, std::span<const Local> list,
                                   std::span<const double> squares, double scale,
                                   const Panel& panel);

/// Points that know their global rows. A point is never the neighbour of one with the same row.
struct NamedPoints {
  PointsView points;
  std::span<const Index> rows;
};

/// Some of a set of points, laid out to be searched.
class Candidates {
 public:
  /// `on_grid` holds all of `from`.
  Candidates(NamedPoints from, const GridRows& on_grid, std::span<const Local> members);
  Candidates(NamedPoints from, const Grid& grid);
  /// `panel` holds `members`, in this order.
  Candidates(NamedPoints from, const GridRows& on_grid, Buffer<Local> members, Panel panel);

 private:
  friend class NeighborSearch;

  NamedPoints from_;
  /// Best in random order: in sorted input, each point would beat the one before it.
  Buffer<Local> members_;
  Panel panel_;
  Buffer<std::uint8_t> clipped_;
};

/// The exact nearest neighbours of some queries among all the candidates shown to them.
class NeighborSearch {
 public:
  /// Row i of `nearest` holds the best for query i so far, and is kept so.
  NeighborSearch(NamedPoints queries, const Grid& grid, Matrix<Neighbor>& nearest);

  const GridRows& on_grid() const { return on_grid_; }

  /// From now on, takes distances of this size or more as the grid gives them.
  void trust_grid_from(double distance) { trusted_ = half_square_limit(distance * scale_, 0); }

  /// From now on, the candidates are laid out by their images under a map that lengthens no
  /// distance, on `grid`. Pairs whose images are close are screened again, with `originals`, which
  /// holds the candidates on the first grid and must outlive the search. Not for a search that
  /// trusts the grid, or has `their_lists`.
  void screen_images_first(PointsView of_queries, const Grid& grid, const GridRows& originals) {
    images_.emplace(GridRows(of_queries, grid), grid.scale, &originals);
  }

  /// With `their_lists`, which has a row for each point that the candidates are from, the queries
  /// are offered to the candidates too, and either may have been shown the other before.
  void scan(const Candidates& candidates, std::span<const Local> listed_queries,
            Matrix<Neighbor>* their_lists = nullptr);
  void scan(const Candidates& candidates) { scan(candidates, iota(queries_.points.rows)); }
  /// For a few slots, from the start of a block.
  void scan_slots(const Candidates& candidates, Range slots, std::span<const Local> listed_queries,
                  Matrix<Neighbor>* their_lists = nullptr);

 private:
  struct Images {
    GridRows queries;
    /// Not `scale_`, which may be that of a grid of bytes.
    double scale;
    const GridRows* originals;
  };

  /// Fills `hits_` as screen_within() would with `limits_`.
  void screen_through_images(const Candidates& candidates, Range slots,
                             std::span<const Local> list);
  void offer_hits(const Candidates& candidates, std::span<const Local> list,
                  Matrix<Neighbor>* their_lists);

  NamedPoints queries_;
  double scale_;
  GridRows on_grid_;
  std::optional<Images> images_;
  Matrix<Neighbor>& nearest_;
  /// Half a squared distance on the grid.
  std::int32_t trusted_ = std::numeric_limits<std::int32_t>::max();
  std::vector<std::int32_t> limits_;
  std::vector<std::int32_t> slot_limits_;
  std::vector<std::int32_t> image_limits_;
  std::vector<std::int32_t> half_squares_;
  std::vector<Hit> hits_;
  std::vector<Match> matches_;
  std::vector<double> floors_;
  std::vector<double> squares_;
};

/// The `count` nearest of `points` to each query.
Matrix<Neighbor> nearest_among(NamedPoints queries, NamedPoints points, const Grid& grid,
                               Index count);

}  // namespace rowflock::kernels
