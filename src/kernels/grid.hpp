#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/partition.hpp"
#include "rowflock/points.hpp"

// Distances are screened on an integer grid of 16 or 8 bits. Integer products are exact, so the
// only error is the rounding of each point to the grid, and the triangle inequality turns that into
// a proof:
//
//   | scale·‖x − c‖ − ‖x̂ − ĉ‖ |  ≤  rounding(x) + rounding(c).
//
// A point beyond the grid is first projected onto it: a ball for 16 bits, and a cube for 8.
// Projection never lengthens a distance, so lower bounds still hold for such a "clipped" point;
// upper bounds do not.

namespace rowflock::kernels {

/// Maps x to (x − origin)·scale. Any choice is correct; a snug one screens best.
struct Grid {
  /// Keeps half a squared distance within int32, with room for rounding.
  static constexpr double radius = 31000;
  /// The most columns for which that room suffices.
  static constexpr Index max_dim = 4'000'000;
  /// A byte leaves one bit spare, so that four products add up within 16 bits, as AVX2 needs.
  static constexpr int half_side = 63;

  /// The part of the map that is done in float32. That is all of it, unless the origin is far or
  /// the scale extreme, and then none.
  struct InFloats {
    /// Padded to whole blocks.
    Buffer<float> origin;
    float scale = 1;
    bool is_whole_map = false;
    /// The most by which its arithmetic moves a point of the grid.
    float error = 0;
  };

  std::vector<double> origin;
  double scale = 1;
  bool has_bytes = false;
  InFloats in_floats;

  Grid() = default;
  Grid(std::vector<double> center, double steps_per_unit, bool of_bytes = false);

  /// A 16-bit grid around the bulk of `sample`, which outliers do not stretch.
  static Grid around(PointsView sample);
  /// An 8-bit grid around all of it, if the number of columns suits one.
  static std::optional<Grid> of_bytes_around(const Matrix<double>& sample);

  /// The words that a point takes.
  Index words() const;

  /// How far rounding usually moves a point, in the data's units.
  double usual_rounding() const;
};

/// Two 16-bit coordinates or four of 8 bits: what the processors multiply and add in one lane.
using Word = std::int32_t;

/// Multiply-adds want one byte unsigned, so those of rows are stored with this added.
constexpr int byte_offset = Grid::half_side + 1;

/// The most 32-bit lanes of any supported vector. Layouts are in terms of it on all processors.
constexpr Index block = 16;

/// Points on the grid, row-major.
struct GridRows {
  /// The number of the first row, if they are a window on more. put() and the arrays count from 0.
  Index first = 0;
  Index count = 0;
  Index words = 0;
  bool has_bytes = false;
  /// Followed by a block of zeros, so that a vector load may run past the last row.
  Buffer<Word> coordinates;
  /// ⌊‖x̂‖² / 2⌋.
  Buffer<std::int32_t> half_norms;
  Buffer<std::uint8_t> clipped;
  /// No row moved further than this in rounding.
  float rounding = 0;

  GridRows() = default;
  /// With room for rows that put() gives later.
  GridRows(Index n_rows, const Grid& grid);
  GridRows(PointsView points, const Grid& grid);

  /// Makes `points` the rows from `place` on.
  void put(PointsView points, const Grid& grid, Index place);
  const Word* row(Index i) const { return coordinates.data() + (i - first) * words; }
  std::int32_t half_norm(Index i) const { return half_norms[i - first]; }
  bool is_clipped(Index i) const { return clipped[i - first] != 0; }
};

/// Points on the grid, laid out for the tile kernel: each block of slots is transposed, so that
/// a vector holds one word of as many points.
struct Panel {
  Index count = 0;
  Index words = 0;
  /// Negated, so that multiply-adds lower a distance.
  Buffer<Word> coordinates;
  /// Unused slots of the last block hold a value that no point reaches.
  Buffer<std::int32_t> half_norms;
  float rounding = 0;

  /// With room for slots that put() gives later.
  Panel(const GridRows& rows, Index slots);
  /// Slot s holds row `order[s]`.
  Panel(const GridRows& rows, std::span<const Local> order);
  explicit Panel(const GridRows& rows) : Panel(rows, iota(rows.count)) {}

  Index blocks() const { return ceil_div(count, block); }
  void put(const GridRows& rows, std::span<const Local> order, Range blocks);
  const Word* slot(Index s) const {
    return coordinates.data() + s / block * block * words + s % block;
  }
};

/// The gap between a distance on the grid and the true one, in grid units. The constant covers
/// the float arithmetic in which bounds are formed.
inline float slack(float rounding_a, float rounding_b) {
  return rounding_a + rounding_b + 0.05F;
}

/// The largest half squared grid distance of a pair that is truly within `reach` grid units.
inline std::int32_t half_square_limit(double reach, float slack) {
  const double on_grid = reach + slack;
  const double limit = on_grid * on_grid / 2 + 1;
  return limit < 0x7fffffff ? static_cast<std::int32_t>(limit) : 0x7fffffff;
}

}  // namespace rowflock::kernels
