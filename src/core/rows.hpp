#pragma once

#include <algorithm>
#include <span>
#include <variant>

#include "core/partition.hpp"
#include "rowflock/points.hpp"

namespace rowflock {

/// Of rows in compressed sparse form.
inline Buffer<Index> row_lengths(std::span<const Index> offsets) {
  Buffer<Index> lengths(std::max<std::size_t>(offsets.size(), 1) - 1);
  for (std::size_t i = 0; i < lengths.size(); ++i) lengths[i] = offsets[i + 1] - offsets[i];
  return lengths;
}

inline Buffer<Index> row_offsets(std::span<const Index> lengths) {
  Buffer<Index> offsets(lengths.size() + 1, 0);
  std::partial_sum(lengths.begin(), lengths.end(), offsets.begin() + 1);
  return offsets;
}

/// Calls `visit(width)` with a constant where the block is narrow, so that its loops unroll.
template <class Visit>
void with_width(Index width, Visit visit) {
  if (width == 1) return visit(std::integral_constant<Index, 1>());
  if (width == 2) return visit(std::integral_constant<Index, 2>());
  visit(width);
}

inline PointsView slice(PointsView points, Range rows) {
  return std::visit(
      [&](const auto* data) {
        return PointsView(data + rows.begin * points.dim, rows.size(), points.dim);
      },
      points.data);
}

inline void copy_row(PointsView points, Index row, std::span<double> out) {
  std::visit(
      [&](const auto* data) { std::copy_n(data + row * points.dim, points.dim, out.data()); },
      points.data);
}

inline void copy_row(SparseView points, Index row, std::span<double> out) {
  std::ranges::fill(out, 0.0);
  for (Index e = points.offsets[row]; e < points.offsets[row + 1]; ++e) {
    out[points.columns[e]] = points.values[e];
  }
}

inline void copy_row(DataView points, Index row, std::span<double> out) {
  std::visit([&](const auto& rows) { copy_row(rows, row, out); }, points.view);
}

template <class T>
Matrix<T> take_rows(const T* data, Index dim, std::span<const Local> rows) {
  Matrix<T> taken(std::ssize(rows), dim);
  for (Index i = 0; i < taken.rows; ++i)
    std::copy_n(data + rows[i] * dim, dim, taken.row(i).data());
  return taken;
}

template <class T>
Matrix<T> take_rows(const Matrix<T>& matrix, std::span<const Local> rows) {
  return take_rows(matrix.values.data(), matrix.cols, rows);
}

inline Points take_rows(PointsView points, std::span<const Local> rows) {
  return std::visit([&](const auto* data) -> Points { return take_rows(data, points.dim, rows); },
                    points.data);
}

inline SparsePoints take_rows(SparseView points, std::span<const Local> rows) {
  SparsePoints taken;
  taken.dim = points.dim;
  for (const Local row : rows) {
    for (Index e = points.offsets[row]; e < points.offsets[row + 1]; ++e) {
      taken.columns.push_back(points.columns[e]);
      taken.values.push_back(points.values[e]);
    }
    taken.offsets.push_back(std::ssize(taken.values));
  }
  return taken;
}

template <class T>
Matrix<T> take_columns(const Matrix<T>& matrix, Range columns) {
  Matrix<T> result(matrix.rows, columns.size());
  for (Index i = 0; i < matrix.rows; ++i)
    std::copy_n(&matrix(i, columns.begin), result.cols, &result(i, 0));
  return result;
}

/// With zero columns up to a multiple of `multiple`.
inline Matrix<double> transposed(const Matrix<double>& matrix, Index multiple) {
  Matrix<double> result(matrix.cols, round_up(matrix.rows, multiple), 0);
  for (Index i = 0; i < matrix.rows; ++i) {
    for (Index j = 0; j < matrix.cols; ++j) result(j, i) = matrix(i, j);
  }
  return result;
}

inline Matrix<double> to_doubles(PointsView points) {
  Matrix<double> result(points.rows, points.dim);
  std::visit(
      [&](const auto* data) { std::copy_n(data, result.values.size(), result.values.data()); },
      points.data);
  return result;
}

}  // namespace rowflock
