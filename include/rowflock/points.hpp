#pragma once

#include <concepts>
#include <span>
#include <variant>

#include "rowflock/buffer.hpp"
#include "rowflock/source.hpp"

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
  /// From whole rows, one after another.
  static Matrix of(Buffer<T> entries, Index n_cols) {
    Matrix matrix(0, n_cols);
    matrix.rows = n_cols > 0 ? std::ssize(entries) / n_cols : 0;
    matrix.values = std::move(entries);
    return matrix;
  }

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

/// One rank's rows of a sparse X in compressed sparse row form, borrowed.
struct SparseView {
  /// Row i's entries are those from `offsets[i]` up to `offsets[i + 1]`; `offsets[0]` is 0.
  std::span<const Index> offsets;
  /// From 0, and ascending within a row.
  std::span<const std::int32_t> columns;
  std::span<const double> values;
  Index dim = 0;

  Index rows() const { return std::ssize(offsets) - 1; }
};

/// The same, owned.
struct SparsePoints {
  Buffer<Index> offsets{0};
  Buffer<std::int32_t> columns;
  Buffer<double> values;
  Index dim = 0;

  operator SparseView() const { return {offsets, columns, values, dim}; }
};

/// Dense or sparse rows; the same kind on every rank.
struct DataView {
  std::variant<PointsView, SparseView, const DenseSource*, const SparseSource*> view;

  DataView(const std::convertible_to<PointsView> auto& dense) : view(PointsView(dense)) {}
  DataView(const DenseSource& source) : view(&source) {}
  DataView(const SparseSource& source) : view(&source) {}
  DataView(SparseView sparse) : view(sparse) {}
  DataView(const SparsePoints& sparse) : view(SparseView(sparse)) {}
  template <class T>
  DataView(const T* values, Index n_rows, Index n_cols)
      : view(PointsView(values, n_rows, n_cols)) {}

  /// Null for a plain array.
  const RowSource* source() const {
    if (const auto* const* dense = std::get_if<const DenseSource*>(&view)) return *dense;
    const auto* const* sparse = std::get_if<const SparseSource*>(&view);
    return sparse != nullptr ? *sparse : nullptr;
  }
  bool is_sparse() const {
    return std::holds_alternative<SparseView>(view) ||
           std::holds_alternative<const SparseSource*>(view);
  }
  Index rows() const {
    if (source() != nullptr) return source()->rows();
    return is_sparse() ? std::get<SparseView>(view).rows() : std::get<PointsView>(view).rows;
  }
  Index dim() const {
    if (source() != nullptr) return source()->dim();
    return is_sparse() ? std::get<SparseView>(view).dim : std::get<PointsView>(view).dim;
  }
};

/// How far apart two points are. `cosine` compares directions only.
enum class Metric { euclidean, cosine };

/// How nearest points or centres are found.
enum class Search {
  /// Exact for centres, and for points where that is quick: up to seven columns, or few rows.
  automatic,
  exact,
  approximate,
};

}  // namespace rowflock
