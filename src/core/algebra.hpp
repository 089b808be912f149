#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "rowflock/points.hpp"

// On small dense vectors and matrices.

namespace rowflock {

inline double dot(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

inline Matrix<double> transposed(const Matrix<double>& matrix) {
  Matrix<double> result(matrix.cols, matrix.rows);
  for (Index i = 0; i < matrix.rows; ++i) {
    for (Index j = 0; j < matrix.cols; ++j) result(j, i) = matrix(i, j);
  }
  return result;
}

/// Of the first `count` columns.
inline std::vector<double> column_squares(const Matrix<double>& matrix, Index count) {
  std::vector<double> squares(count, 0.0);
  for (Index i = 0; i < matrix.rows; ++i) {
    for (Index j = 0; j < count; ++j) squares[j] += matrix(i, j) * matrix(i, j);
  }
  return squares;
}

}  // namespace rowflock
