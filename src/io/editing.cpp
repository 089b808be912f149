#include "io/editing.hpp"

#include <cmath>

#include "io/arrays/array.hpp"
#include "points/views.hpp"

namespace rowflock {
namespace {

/// `change` takes Points and SparsePoints, and may outlive the call.
template <class Change>
void change_values(Input& input, const Change& change) {
  if (auto* points = std::get_if<Points>(&input.data)) change(*points);
  if (auto* points = std::get_if<SparsePoints>(&input.data)) change(*points);
  if (auto* source = std::get_if<DensePointer>(&input.data))
    *source = changed(*source, io::widened((*source)->element()), change);
  if (auto* source = std::get_if<SparsePointer>(&input.data))
    *source = changed(*source, [change](SparsePoints& block, Index /*first*/) { change(block); });
}

struct Filling {
  std::vector<double> fills;

  void operator()(SparsePoints& points) const {
    for (std::size_t e = 0; e < points.values.size(); ++e) {
      if (std::isnan(points.values[e])) points.values[e] = fills[points.columns[e]];
    }
  }
  void operator()(Points& points) const {
    const auto fill = [&]<class T>(Matrix<T>& rows) {
      for (Index i = 0; i < rows.rows; ++i) {
        for (Index j = 0; j < rows.cols; ++j)
          rows(i, j) = std::isnan(rows(i, j)) ? static_cast<T>(fills[j]) : rows(i, j);
      }
    };
    std::visit(fill, points);
  }
};

}  // namespace

DataView Input::rows() const {
  if (const auto* source = std::get_if<DensePointer>(&data)) return **source;
  if (const auto* source = std::get_if<SparsePointer>(&data)) return **source;
  const auto* sparse = std::get_if<SparsePoints>(&data);
  return sparse != nullptr ? DataView(*sparse) : DataView(points());
}

void io::keep_columns(Input& input, std::span<const Index> columns) {
  if (auto* source = std::get_if<DensePointer>(&input.data)) {
    *source = only_columns(*source, columns);
    return;
  }
  const auto compact = [&]<class T>(Matrix<T>& rows) {
    std::vector<T> row(columns.size());
    for (Index i = 0; i < rows.rows; ++i) {
      for (std::size_t j = 0; j < row.size(); ++j) row[j] = rows(i, columns[j]);
      std::ranges::copy(row, rows.values.begin() + i * std::ssize(row));
    }
    rows.values.resize(rows.rows * (rows.cols = std::ssize(row)));
  };
  std::visit(compact, std::get<Points>(input.data));
}

void io::fill_gaps(Input& input, const std::vector<double>& fills) {
  change_values(input, Filling{fills});
}

void scale_rows(Input& input, const Scaling& scaling) {
  // What does not fit must show now, and not when rows are read.
  RowBuffer none;
  zero_rows(input.rows(), 0, none);
  input.rows().is_sparse() ? scaling.apply(none.sparse) : scaling.apply(none.dense);
  change_values(input, [scaling](auto& points) { scaling.apply(points); });
}

}  // namespace rowflock
