#pragma once

#include <array>
#include <bit>

#include "core/partition.hpp"

namespace rowflock::kernels {

/// B = diag(diagonal) − W, by rows. In each row, the entries left of the diagonal come first.
struct SweepMatrix {
  Index rows;
  const Index* offsets;
  /// Where each row's other entries start.
  const Index* uppers;
  const Local* targets;
  const double* weights;
  /// If so, only the first is read, which saves two thirds of the memory traffic.
  bool has_equal_weights;
  const double* diagonal;
  /// A smaller value damps the row's Gauss-Seidel steps.
  const double* inverse_diagonal;
};

enum class Sweep {
  /// out = B·x.
  multiply,
  /// A Gauss-Seidel pass on B·x = b from x = 0, with out = x.
  forward_from_zero,
  /// out = b − B·x just after that pass, which needs only the entries that it skipped.
  residual_of_forward,
  /// A Gauss-Seidel pass in descending order, with out = x.
  backward,
};

/// The most vectors in one pass. A row of that many floats is a cache line.
constexpr Index strip_columns = 16;

/// The least number of columns, from `columns` up, that a block of vectors may have.
constexpr Index sweep_width(Index columns) {
  return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(columns)));
}

/// A = diag(diagonal) − W, by rows.
struct FloatMatrix {
  Index rows;
  const Index* offsets;
  const Local* targets;
  const float* weights;
  const float* diagonal;
};

/// A step of a three-term recurrence on `strip_columns` vectors:
/// next = (shift − factor·A)·current − memory·previous + sources·diag(source_factors).
struct Recurrence {
  double shift;
  double factor;
  float memory = 0;
  std::array<float, strip_columns> source_factors{};
};

}  // namespace rowflock::kernels
