#pragma once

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
  const double* diagonal;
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

/// The least number of columns, from `columns` up, that a block of vectors may have.
constexpr Index sweep_width(Index columns) {
  return columns <= 2 ? columns : columns <= 4 ? 4 : round_up(columns, 8);
}

}  // namespace rowflock::kernels
