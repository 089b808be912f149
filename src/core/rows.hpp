#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <variant>

#include "core/partition.hpp"
#include "rowflock/points.hpp"

namespace rowflock {

/// A value and its column.
constexpr Index sparse_entry_bytes = sizeof(double) + sizeof(std::int32_t);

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

/// Not for a source.
inline void copy_row(DataView points, Index row, std::span<double> out) {
  points.is_sparse() ? copy_row(std::get<SparseView>(points.view), row, out)
                     : copy_row(std::get<PointsView>(points.view), row, out);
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

inline double squared_length(const SparseView& points, Index row) {
  double square = 0;
  for (Index e = points.offsets[row]; e < points.offsets[row + 1]; ++e)
    square += points.values[e] * points.values[e];
  return square;
}

inline void append_rows(SparseView points, Range rows, SparsePoints& to) {
  const Index first = points.offsets[rows.begin];
  const Index last = points.offsets[rows.end];
  for (Index i = rows.begin; i < rows.end; ++i)
    to.offsets.push_back(std::ssize(to.values) + points.offsets[i + 1] - first);
  to.columns.insert(to.columns.end(), points.columns.begin() + first,
                    points.columns.begin() + last);
  to.values.insert(to.values.end(), points.values.begin() + first, points.values.begin() + last);
}

inline SparsePoints take_rows(SparseView points, std::span<const Local> rows) {
  SparsePoints taken;
  taken.dim = points.dim;
  for (const Local row : rows) append_rows(points, {row, row + 1}, taken);
  return taken;
}

template <class T>
Matrix<T> take_columns(const Matrix<T>& matrix, Range columns) {
  Matrix<T> result(matrix.rows, columns.size());
  for (Index i = 0; i < matrix.rows; ++i)
    std::ranges::copy(matrix.row(i).subspan(columns.begin, result.cols), result.row(i).begin());
  return result;
}

/// Gives `points` this type and shape, in the memory that it has if it can.
template <class T>
T* shaped_as(Points& points, Index rows, Index cols) {
  if (!std::holds_alternative<Matrix<T>>(points)) points = Matrix<T>();
  auto& matrix = std::get<Matrix<T>>(points);
  matrix.values.resize((matrix.rows = rows) * (matrix.cols = cols));
  return matrix.values.data();
}

inline Matrix<double> to_doubles(PointsView points) {
  Matrix<double> result(points.rows, points.dim);
  std::visit(
      [&](const auto* data) { std::copy_n(data, result.values.size(), result.values.data()); },
      points.data);
  return result;
}

}  // namespace rowflock
