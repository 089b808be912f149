#include "kernels/grid.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "core/rows.hpp"
#include "kernels/kernels.hpp"

namespace rowflock::kernels {
namespace {

/// The grid reaches a little beyond nearly all of the sample, unless that is far beyond most of it.
constexpr double nearly_all = 0.998;
constexpr double a_little_beyond = 1.25;
constexpr double most = 0.9;
constexpr double far_beyond = 16;
/// A smaller square has lost digits to underflow.
constexpr double least_square = 1e-290;

/// Above ‖ĉ‖²/2 − x̂·ĉ for any two points, and still within int32 when ‖x̂‖²/2 is added.
constexpr std::int32_t unused_slot = 1'600'000'000;

double quantile(std::span<double> values, double fraction) {
  const auto place = values.begin() + std::lround(fraction * (std::ssize(values) - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

std::vector<double> column_medians(PointsView sample) {
  constexpr Index enough = 31;
  const Index count = std::min(sample.rows, enough);
  Matrix<double> rows(count, sample.dim);
  for (Index i = 0; i < count; ++i) copy_row(sample, i * sample.rows / count, rows.row(i));
  std::vector<double> medians(sample.dim);
  std::vector<double> column(count);
  for (Index j = 0; j < sample.dim; ++j) {
    for (Index i = 0; i < count; ++i) column[i] = rows(i, j);
    medians[j] = quantile(column, 0.5);
  }
  return medians;
}

Pair negated(Pair pair) {
  auto halves = std::bit_cast<std::array<std::int16_t, 2>>(pair);
  for (std::int16_t& half : halves) half = static_cast<std::int16_t>(-half);
  return std::bit_cast<Pair>(halves);
}

}  // namespace

Grid Grid::around(PointsView sample) {
  if (sample.rows == 0) return {std::vector<double>(sample.dim, 0.0), 1};
  Grid grid{column_medians(sample), 1};
  std::vector<double> squares(sample.rows);
  active().distances_to_point(sample, grid.origin.data(), squares.data());
  std::erase_if(squares, [](double square) { return square < least_square; });
  if (squares.empty()) return grid;
  grid.scale = radius / std::min(a_little_beyond * std::sqrt(quantile(squares, nearly_all)),
                                 far_beyond * std::sqrt(quantile(squares, most)));
  return grid;
}

GridRows::GridRows(Index n_rows, Index dim)
    : count(n_rows),
      pairs(ceil_div(dim, 2)),
      coordinates(n_rows * pairs + block),
      half_norms(n_rows),
      clipped(n_rows) {
  std::fill(coordinates.end() - block, coordinates.end(), 0);
}

GridRows::GridRows(PointsView points, const Grid& grid) : GridRows(points.rows, points.dim) {
  active().quantize(points, grid, *this, 0, Buffer<double>(points.rows).data());
}

Panel::Panel(const GridRows& rows, std::span<const Local> order)
    : count(std::ssize(order)),
      pairs(rows.pairs),
      coordinates(round_up(count, block) * pairs, 0),
      half_norms(round_up(count, block), unused_slot),
      rounding(rows.rounding) {
  for (Index s = 0; s < count; ++s) {
    const Pair* from = rows.row(order[s]);
    Pair* to = coordinates.data() + (slot(s) - coordinates.data());
    for (Index p = 0; p < pairs; ++p) to[p * block] = negated(from[p]);
    half_norms[s] = rows.half_norms[order[s]];
  }
}

}  // namespace rowflock::kernels
