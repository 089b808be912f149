#pragma once

#include <span>
#include <variant>

#include "rowflock/buffer.hpp"

namespace rowflock {

/// A dense row-major matrix.
template <class T>
struct Matrix {
  Index rows = 0;
  Index cols = 0;
  Buffer<T> values;

  Matrix() = default;
  /// The entries are left unset.
  Matrix(Index n_rows, Index n_cols) : rows(n_rows), cols(n_cols), values(n_rows * n_cols) {}
  Matrix(Index n_rows, Index n_cols, T fill)
      : rows(n_rows), cols(n_cols), values(n_rows * n_cols, fill) {}

  std::span<T> row(Index i) { return {values.data() + i * cols, static_cast<std::size_t>(cols)}; }
  std::span<const T> row(Index i) const {
    return {values.data() + i * cols, static_cast<std::size_t>(cols)};
  }
  T& operator()(Index i, Index j) { return values[i * cols + j]; }
  const T& operator()(Index i, Index j) const { return values[i * cols + j]; }
};

/// One rank's rows of X, owned.
using Points = std::variant<Matrix<float>, Matrix<double>>;

/// One rank's rows of X, row-major and borrowed. Global row order is rank order. Every rank
/// gives the same `dim` and element type, also a rank with no rows.
struct PointsView {
  std::variant<const float*, const double*> data;
  Index rows = 0;
  Index dim = 0;

  PointsView() = default;
  template <class T>
  PointsView(const T* values, Index n_rows, Index n_cols)
      : data(values), rows(n_rows), dim(n_cols) {}
  template <class T>
  PointsView(const Matrix<T>& matrix)
      : PointsView(matrix.values.data(), matrix.rows, matrix.cols) {}
  PointsView(const Points& points)
      : PointsView(std::visit([](const auto& matrix) { return PointsView(matrix); }, points)) {}
};

/// How far apart two points are. `cosine` compares directions only.
enum class Metric { euclidean, cosine };

}  // namespace rowflock
