#pragma once

#include "rowflock/points.hpp"

namespace rowflock {

/// The directions from the origin in which the rows spread most, as rows, after so many `steps` of
/// orthogonal iteration. They are orthonormal after any number, but zero where the rows leave no
/// direction. The largest values must be about 1. Not collective.
Matrix<double> principal_axes(const Matrix<double>& rows, Index count, int steps);

}  // namespace rowflock
