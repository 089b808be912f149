#include "neighbors/probes.hpp"

#include <cmath>

#include "comm/exchange.hpp"
#include "core/index_map.hpp"
#include "points/survey.hpp"

namespace rowflock::neighbors {
namespace {

using kernels::Grid;

/// Rounding changes a distance by about half a step of the grid, and adds a little to all.
constexpr double trusted_steps = 60;
constexpr double trusted_roundings = 3;
/// Bytes serve if few of these queries have a point within this many trusted distances, among so
/// many rows.
constexpr Index trial_queries = 64;
constexpr Index trial_rows = 4096;
constexpr double trial_margin = 1.5;
constexpr double few_near = 0.1;

/// This part of the allowed misses may lie beyond the cells that are considered.
constexpr double missed_by_count = 0.4;
/// Tuning first tries so many cells, which are enough for most data.
constexpr Index first_cells = 16;

}  // namespace

double trusted_distance(const Grid& grid) {
  return trusted_steps / grid.scale + trusted_roundings * grid.usual_rounding();
}

Grid choose_grid(const Comm& comm, NamedPoints points, Random random) {
  const Survey found = survey(comm, points.points);
  if (!found.byte_grid) return found.grid;
  const std::vector<Local> drawn = stratified_rows(comm, points.points.rows, trial_rows, random);
  const Points sample = take_rows(points.points, drawn);
  const Buffer<Index> names = take_rows(points.rows.data(), 1, drawn).values;
  const Truth trial(comm, {sample, names}, found.grid, trial_queries, 1, random);
  const double least = std::pow(trial_margin * trusted_distance(*found.byte_grid), 2);
  const Index near = std::ranges::count_if(
      trial.nearest.values, [&](const Neighbor& neighbor) { return neighbor.square < least; });
  return ratio(near, trial.nearest.rows) < few_near ? *found.byte_grid : found.grid;
}

Probes::Probes(const Matrix<double>& centers, const Grid& grid)
    : grid_(grid),
      names_(iota<Index>(centers.rows, -centers.rows)),
      on_grid_(centers, grid),
      centers_({centers, names_}, on_grid_, iota(centers.rows)) {}

Matrix<Probes::Border> Probes::borders(PointsView points, Index count) const {
  Matrix<Neighbor> nearest(points.rows, count, Neighbor{});
  const Buffer<Index> no_names(points.rows, 0);
  kernels::NeighborSearch search({points, no_names}, grid_, nearest);
  search.trust_grid_from(trusted_distance(grid_));
  search.scan(centers_);
  const auto cell_of = [&](const Neighbor& center) {
    return static_cast<Label>(center.row + on_grid_.count);
  };
  std::vector<kernels::Match> pairs;
  for (Index e = 0; e < std::ssize(nearest.values); ++e)
    pairs.push_back({cell_of(nearest.values[e]), cell_of(nearest(e / count, 0))});
  std::vector<std::int32_t> half_squares(pairs.size() + kernels::block);
  kernels::active().screen_matches(on_grid_, on_grid_, pairs, half_squares.data());

  Matrix<Border> found(points.rows, count);
  for (Index e = 0; e < std::ssize(found.values); ++e) {
    // The border is the plane half way between the two centres.
    const double own = nearest(e / count, 0).square;
    const double apart = std::sqrt(2.0 * std::max(half_squares[e], 1)) / grid_.scale;
    const double beyond = nearest.values[e].square - own;
    found.values[e] = {pairs[e].row, beyond > 0 ? beyond / (2 * apart) / std::sqrt(own) : 0};
  }
  return found;
}

void Probes::choose(PointsView points, Rule rule, Label* cells) const {
  for_each_piece({0, points.rows}, cached_rows(points.dim), [&](Range rows) {
    for (const Border& border : borders(slice(points, rows), rule.cells).values)
      *cells++ = border.distance <= rule.reach ? border.cell : ~border.cell;
  });
}

Probes::Rule Probes::tune(const Comm& comm, PointsView points, const Truth& truth,
                          double recall) const {
  // Each rank takes the pairs whose neighbour it has.
  const Range mine = comm.partition(points.rows).of(comm.rank());
  std::vector<Local> queries;
  IndexMap neighbors;
  std::vector<kernels::Match> ends;
  for (Local i = 0; i < truth.nearest.rows; i += 2) {
    for (const Neighbor& neighbor : truth.nearest.row(i)) {
      if (mine.contains(neighbor.row))
        ends.push_back(
            {static_cast<Local>(queries.size()), neighbors.number(neighbor.row - mine.begin)});
    }
    queries.push_back(i);
  }
  const auto borders_of = [&](PointsView from, std::span<const Local> rows, Index count) {
    Buffer<Border> all;
    for_each_piece({0, std::ssize(rows)}, cached_rows(from.dim), [&](Range piece) {
      all.append_range(
          borders(take_rows(from, rows.subspan(piece.begin, piece.size())), count).values);
    });
    return Matrix<Border>::of(std::move(all), count);
  };
  /// For each end of a pair: which of its nearest cells the other end is in, and how far that is.
  struct Way {
    Index place;
    double distance;
  };
  const auto way = [](std::span<const Border> from, std::span<const Border> to) {
    const auto border = std::ranges::find(from, to[0].cell, &Border::cell);
    return Way{border - from.begin(), border == from.end() ? INFINITY : border->distance};
  };
  for (Index count = std::min(first_cells, on_grid_.count);;
       count = std::min(4 * count, on_grid_.count)) {
    std::vector<std::array<Way, 2>> pairs;
    comm.agree([&] {
      const Matrix<Border> of_queries = borders_of(truth.points, queries, count);
      const Matrix<Border> of_neighbors =
          borders_of(points, std::vector<Local>(std::from_range, neighbors.keys()), count);
      for (const auto [query, neighbor] : ends) {
        pairs.push_back({way(of_queries.row(query), of_neighbors.row(neighbor)),
                         way(of_neighbors.row(neighbor), of_queries.row(query))});
      }
    });
    pairs = comm.concatenate(pairs);
    // The least that `need(way)` must be allowed for this share of the pairs to meet.
    const auto enough_for = [&](double share, auto need) {
      std::vector<double> needs;
      for (const auto& [there, back] : pairs) needs.push_back(std::min(need(there), need(back)));
      std::ranges::sort(needs);
      return needs[std::lround(std::ceil(share * static_cast<double>(needs.size()))) - 1];
    };
    const Index cells = 1 + std::lround(enough_for(1 - missed_by_count * (1 - recall), [](Way one) {
                          return static_cast<double>(one.place);
                        }));
    if (cells > count) continue;
    return {cells, enough_for(recall, [&](Way one) {
              return one.place < cells ? one.distance : INFINITY;
            })};
  }
}

}  // namespace rowflock::neighbors
