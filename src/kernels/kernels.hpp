#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "core/fixed_point.hpp"
#include "kernels/grid.hpp"
#include "kernels/sweep.hpp"

namespace rowflock::kernels {

/// A row and a point of another set: a panel slot, a centre or a second row.
struct Match {
  Local row;
  Local other;
};

/// A match, and half its squared distance on the grid.
struct Hit {
  Match match;
  std::int32_t half_square;
};

/// A limit of `factor` times a row's least half square, or else `least`. It is lowered until about
/// `most` slots are within it.
struct Reach {
  double factor;
  double least;
  Index most;
};

/// Bounds in grid units, one entry for each listed row. Kernels write whole blocks.
struct Screening {
  explicit Screening(Index rows)
      : slot(rows + block), lower(rows + block), upper(rows + block), rest(rows + block) {}

  /// The slot that is nearest on the grid.
  Buffer<Local> slot;
  /// The true distance to that slot lies between these, unless one of the two is clipped.
  Buffer<float> lower;
  Buffer<float> upper;
  /// Every other slot is at least this far.
  Buffer<float> rest;
};

/// A row that changes cluster; `from` is negative for a row that had none.
struct Move {
  Local row;
  Label from;
  Label to;
};

/// Brings all values within float range, for sparse_dots().
inline double float_scale(double largest) {
  return 1 / std::max(largest, 1e-150);
}

/// The most by which a squared distance from sparse_dots() is wrong: a part of the two lengths'
/// product, and some more for underflow, in scaled units.
struct DotError {
  double relative;
  double absolute;

  explicit DotError(Index terms)
      : relative(static_cast<double>(terms + 4) * 0x1p-22),
        absolute(static_cast<double>(terms + 4) * 0x1p-120) {}
};

constexpr Index table_block = block / 2;

/// Room for d columns and the weight, in whole vectors.
constexpr Index limb_stride(Index dim) {
  return round_up(dim + 1, block / 2);
}

/// The vector code, compiled once for each instruction set.
///
/// "Exact" distances are squared, formed from direct differences in double, and summed in one
/// fixed order, so that they have the same bits everywhere.
struct Kernels {
  /// The default for no values; an infinite `largest` if one is not finite.
  DynamicRange (*dynamic_range)(PointsView points);

  /// Turns values of fewer than four bytes into floats.
  void (*widen)(Element element, const std::byte* values, Index count, float* out);

  /// See GridRows::put.
  void (*quantize)(PointsView points, const Grid& grid, GridRows& out, Index first);

  /// Makes `out` the listed rows, each times its factor and rounded to its own type.
  void (*scale_rows)(PointsView points, std::span<const Local> list, const double* factors,
                     Points& out);

  /// Exact distance of each row to one point.
  void (*distances_to_point)(PointsView points, const double* point, double* squares);

  /// Exact distance of row i to row `labels[i]` of `centers`.
  void (*distances_to_own)(PointsView points, const Matrix<double>& centers, const Label* labels,
                           double* squares);

  /// Exact distance of each match.
  void (*distances)(PointsView points, PointsView others, std::span<const Match> matches,
                    double* squares);

  /// Exact distance of each row to each centre, in rows padded to whole blocks. A row of `blocks`
  /// holds `table_block` centres, transposed.
  void (*distance_table)(const Matrix<double>& rows, const Matrix<double>& blocks, double* squares);

  /// a·b, where b has a multiple of `table_block` columns. Its last bits depend on the processor.
  Matrix<double> (*multiply)(const Matrix<double>& a, const Matrix<double>& b);

  /// Fills a row of `dots` with the products of a sparse row, times `scale`, and each centre.
  void (*sparse_dots)(std::span<const std::int32_t> columns, const double* values, double scale,
                      const Matrix<float>& by_column, float* dots);

  /// Fused distance and minimum: the nearest of `slots` to each listed row. The range starts on
  /// a block, and ends on one or at the panel's end. For 16 bits only, as screen_own() is.
  void (*screen_nearest)(const GridRows& rows, std::span<const Local> list, const Panel& panel,
                         Range slots, Screening& out);

  /// Appends each (i, slot) for which half the squared grid distance between row `list[i]` and
  /// the slot is at most `limits[i]`, or at most the slot's own limit if those are given, for whole
  /// blocks from the range's start. The range starts on a block.
  void (*screen_within)(const GridRows& rows, std::span<const Local> list,
                        const std::int32_t* limits, const Panel& panel, Range slots,
                        const std::int32_t* slot_limits, std::vector<Hit>& out);

  /// The same for all slots, row by row, with limits that follow from each row's distances.
  void (*screen_near)(const GridRows& rows, std::span<const Local> list, Reach reach,
                      const Panel& panel, std::vector<Hit>& out);

  /// Half the squared grid distance of each match. Writes whole blocks.
  void (*screen_matches)(const GridRows& rows, const GridRows& others,
                         std::span<const Match> matches, std::int32_t* half_squares);

  /// Fills `lower` and `upper` for each listed row and its own centre, `labels[row]`.
  void (*screen_own)(const GridRows& rows, std::span<const Local> list, const GridRows& centers,
                     const Label* labels, Screening& out);

  /// Widens the bounds of `rows` rows (whole blocks) after the centres moved. `lower` has one
  /// stretch of `rows` for each group.
  void (*loosen)(Index rows, const Label* labels, std::span<const float> center_drift,
                 std::span<const float> group_drift, float* upper, float* lower);

  /// Lists `first + i` for each row i that has a group whose bound is not above `upper[i]`, and
  /// returns how many. `list` has a block to spare.
  Index (*list_open)(Index rows, Index groups, const float* upper, const float* lower, Local first,
                     Local* list);

  /// Takes each moved row, times its weight, out of one cluster's sums and adds it to another's.
  /// A row of `sums` holds each limb in turn, limb_stride(d) apart; number d sums weight × `unit`.
  /// `weights` has an entry for each move, or is null.
  void (*accumulate)(PointsView points, const double* weights, double unit,
                     std::span<const Move> moves, const FixedPoint& format, Matrix<double>& sums);

  /// One pass over B with blocks of `width` columns, which must be a sweep_width().
  void (*sweep)(Sweep kind, const SweepMatrix& a, Index width, const double* b, const double* x,
                double* out);

  /// Overwrites the previous term with the next.
  void (*recur)(FloatMatrix a, const Recurrence& step, const float* sources, const float* current,
                float* previous);
};

/// The kernels of the instruction set in use.
const Kernels& active();

inline double exact_distance(std::span<const double> a, std::span<const double> b) {
  double square = 0;
  active().distances_to_point({a.data(), 1, std::ssize(a)}, b.data(), &square);
  return square;
}

/// Exact, as distances are.
inline void squared_lengths(PointsView points, double* squares) {
  active().distances_to_point(points, std::vector(points.dim, 0.0).data(), squares);
}

inline double exact_length(std::span<const double> point) {
  double square = 0;
  squared_lengths({point.data(), 1, std::ssize(point)}, &square);
  return std::sqrt(square);
}

}  // namespace rowflock::kernels
