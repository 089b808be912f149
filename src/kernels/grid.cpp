#include "kernels/grid.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "core/quantile.hpp"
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

/// Within these, float32 moves a point by a small part of a step, and neither overflows nor loses
/// digits to underflow.
constexpr double furthest_origin = 1e6;
constexpr double most_float_scale = 1e25;

/// Above ‖ĉ‖²/2 − x̂·ĉ for any two points, and still within int32 when ‖x̂‖²/2 is added.
constexpr std::int32_t unused_slot = 1'600'000'000;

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

/// Fewer columns leave 16 bits as fast. More would overflow the sums.
constexpr Index fewest_byte_columns = 32;
constexpr Index most_byte_columns = 16'384;
/// The cube reaches this far beyond the sample.
constexpr double just_beyond = 1.05;

/// Turns a row's word into a panel's. What the offset of the bytes adds to a product is taken out
/// of `half_norm`.
Word negated(Word word, bool has_bytes, std::int32_t& half_norm) {
  if (!has_bytes) {
    auto halves = std::bit_cast<std::array<std::int16_t, 2>>(word);
    for (std::int16_t& half : halves) half = static_cast<std::int16_t>(-half);
    return std::bit_cast<Word>(halves);
  }
  auto bytes = std::bit_cast<std::array<std::int8_t, 4>>(word);
  for (std::int8_t& byte : bytes) {
    byte = static_cast<std::int8_t>(byte_offset - byte);
    half_norm -= byte_offset * byte;
  }
  return std::bit_cast<Word>(bytes);
}

}  // namespace

Grid::Grid(std::vector<double> center, double steps_per_unit, bool of_bytes)
    : origin(std::move(center)), scale(steps_per_unit), has_bytes(of_bytes) {
  const double offset =
      scale * std::sqrt(std::inner_product(origin.begin(), origin.end(), origin.begin(), 0.0));
  in_floats.origin.assign(round_up(std::ssize(origin), block), 0);
  in_floats.is_whole_map =
      offset <= furthest_origin && scale <= most_float_scale && scale >= 1 / most_float_scale;
  // A point and the origin are each rounded once, and their difference three times.
  in_floats.error =
      static_cast<float>(0x1p-24 * (5 * radius + (in_floats.is_whole_map ? 2 * offset : 0)));
  if (!in_floats.is_whole_map) return;
  std::ranges::copy(origin, in_floats.origin.begin());
  in_floats.scale = static_cast<float>(scale);
}

Grid Grid::around(PointsView sample) {
  if (sample.rows == 0) return {std::vector<double>(sample.dim, 0.0), 1};
  std::vector<double> middle = column_medians(sample);
  std::vector<double> squares(sample.rows);
  active().distances_to_point(sample, middle.data(), squares.data());
  std::erase_if(squares, [](double square) { return square < least_square; });
  if (squares.empty()) return {std::move(middle), 1};
  return {std::move(middle),
          radius / std::min(a_little_beyond * std::sqrt(quantile(squares, nearly_all)),
                            far_beyond * std::sqrt(quantile(squares, most)))};
}

std::optional<Grid> Grid::of_bytes_around(const Matrix<double>& sample) {
  if (sample.cols < fewest_byte_columns || sample.cols > most_byte_columns) return {};
  std::vector<double> low(sample.row(0).begin(), sample.row(0).end());
  std::vector<double> high = low;
  for (Index i = 1; i < sample.rows; ++i) {
    for (Index j = 0; j < sample.cols; ++j) {
      low[j] = std::min(low[j], sample(i, j));
      high[j] = std::max(high[j], sample(i, j));
    }
  }
  double reach = 0;
  for (Index j = 0; j < sample.cols; ++j) {
    reach = std::max(reach, (high[j] - low[j]) / 2);
    low[j] = std::midpoint(low[j], high[j]);
  }
  if (reach * reach < least_square) return {};
  return Grid{std::move(low), half_side / (just_beyond * reach), true};
}

Index Grid::words() const {
  // The tile takes words of bytes two at a time.
  return has_bytes ? 2 * ceil_div(std::ssize(origin), 8) : ceil_div(std::ssize(origin), 2);
}

double Grid::usual_rounding() const {
  return std::sqrt(ratio(std::ssize(origin), 12)) / scale;
}

GridRows::GridRows(Index n_rows, const Grid& grid)
    : count(n_rows),
      words(grid.words()),
      has_bytes(grid.has_bytes),
      coordinates(n_rows * words + block),
      half_norms(n_rows),
      clipped(n_rows) {
  std::fill(coordinates.end() - block, coordinates.end(), 0);
}

GridRows::GridRows(PointsView points, const Grid& grid) : GridRows(points.rows, grid) {
  put(points, grid, 0);
}

void GridRows::put(PointsView points, const Grid& grid, Index place) {
  active().quantize(points, grid, *this, place);
}

Panel::Panel(const GridRows& rows, Index slots)
    : count(slots),
      words(rows.words),
      coordinates(round_up(count, block) * words),
      half_norms(round_up(count, block)),
      rounding(rows.rounding) {}

Panel::Panel(const GridRows& rows, std::span<const Local> order) : Panel(rows, std::ssize(order)) {
  put(rows, order, {0, blocks()});
}

void Panel::put(const GridRows& rows, std::span<const Local> order, Range blocks) {
  for (Index s = blocks.begin * block; s < blocks.end * block; ++s) {
    Word* to = coordinates.data() + (slot(s) - coordinates.data());
    std::int32_t half_norm = s < count ? rows.half_norms[order[s]] : unused_slot;
    const Word* from = s < count ? rows.row(order[s]) : nullptr;
    for (Index p = 0; p < words; ++p)
      to[p * block] = s < count ? negated(from[p], rows.has_bytes, half_norm) : 0;
    half_norms[s] = half_norm;
  }
}

}  // namespace rowflock::kernels
