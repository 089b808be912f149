#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/partition.hpp"
#include "rowflock/points.hpp"

// Distances are screened on a 16-bit integer grid. Integer products are exact, so the only error
// is the rounding of each point to the grid, and the triangle inequality turns that into a proof:
//
//   | scale·‖x − c‖ − ‖x̂ − ĉ‖ |  ≤  rounding(x) + rounding(c).
//
// A point beyond the grid's radius is first projected onto its ball. Projection never lengthens a
// distance, so lower bounds still hold for such a "clipped" point; upper bounds do not.

namespace rowflock::kernels {

/// Maps x to (x − origin)·scale. Any choice is correct; a snug one screens best.
struct Grid {
  /// Keeps half a squared distance within int32, with room for rounding.
  static constexpr double radius = 31000;
  /// The most columns for which that room suffices.
  static constexpr Index max_dim = 4'000'000;

  std::vector<double> origin;
  double scale = 1;

  /// A grid around the bulk of `sample`, which outliers do not stretch.
  static Grid around(PointsView sample);
};

/// Two neighbouring 16-bit coordinates, the unit of the processors' pairwise multiply-add.
using Pair = std::int32_t;

/// The most 32-bit lanes of any supported vector. Layouts are in terms of it on all processors.
constexpr Index block = 16;

/// Points on the grid, row-major.
struct GridRows {
  Index count = 0;
  Index pairs = 0;
  /// Followed by a block of zeros, so that a vector load may run past the last row.
  Buffer<Pair> coordinates;
  /// ⌊‖x̂‖² / 2⌋.
  Buffer<std::int32_t> half_norms;
  Buffer<std::uint8_t> clipped;
  /// No row moved further than this in rounding.
  float rounding = 0;

  GridRows() = default;
  GridRows(Index n_rows, Index dim);
  GridRows(PointsView points, const Grid& grid);

  const Pair* row(Index i) const { return coordinates.data() + i * pairs; }
};

/// Points on the grid, laid out for the tile kernel: each block of slots is transposed, so that
/// a vector holds one pair of coordinates of as many points.
struct Panel {
  Index count = 0;
  Index pairs = 0;
  /// Negated, so that multiply-adds lower a distance.
  Buffer<Pair> coordinates;
  /// Unused slots of the last block hold a value that no point reaches.
  Buffer<std::int32_t> half_norms;
  float rounding = 0;

  /// Slot s holds row `order[s]`.
  Panel(const GridRows& rows, std::span<const Local> order);
  explicit Panel(const GridRows& rows) : Panel(rows, iota(rows.count)) {}

  const Pair* slot(Index s) const {
    return coordinates.data() + s / block * block * pairs + s % block;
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
