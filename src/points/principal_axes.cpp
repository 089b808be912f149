#include "points/principal_axes.hpp"

#include <cmath>

#include "core/algebra.hpp"
#include "core/random.hpp"
#include "core/rows.hpp"
#include "kernels/kernels.hpp"

namespace rowflock {
namespace {

/// Beside the first axis, a spread whose square is this small is only rounding.
constexpr double negligible = 1e-28;

/// Makes a row orthogonal to those above it, and returns its length before it is scaled to 1.
double orthonormalize(Matrix<double>& axes, Index row) {
  const std::span<double> axis = axes.row(row);
  for (Index above = 0; above < row; ++above) {
    const double overlap = dot(axis, axes.row(above));
    for (Index j = 0; j < axes.cols; ++j) axis[j] -= overlap * axes(above, j);
  }
  const double length = std::sqrt(dot(axis, axis));
  for (double& value : axis) value = length > 0 ? value / length : 0;
  return length;
}

}  // namespace

Matrix<double> principal_axes(const Matrix<double>& rows, Index count, int steps) {
  const auto multiply = kernels::active().multiply;
  const Matrix<double> columns = transposed(rows);
  Matrix<double> axes(round_up(count, kernels::table_block), rows.cols, 0.0);
  for (Index axis = 0; axis < count; ++axis) {
    for (Index j = 0; j < axes.cols; ++j) axes(axis, j) = Random(axis).uniform(j);
  }
  for (int step = 0; step < steps; ++step) {
    axes = transposed(multiply(columns, multiply(rows, transposed(axes))));
    const double least = negligible * std::sqrt(dot(axes.row(0), axes.row(0)));
    for (Index axis = 0; axis < count; ++axis) {
      // Twice is enough, and what shrinks again was only rounding (Kahan and Parlett).
      if (orthonormalize(axes, axis) < least || orthonormalize(axes, axis) < 0.5)
        std::ranges::fill(axes.row(axis), 0.0);
    }
  }
  return take_rows(axes, iota(count));
}

}  // namespace rowflock
