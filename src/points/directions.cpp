#include "points/directions.hpp"

#include <cmath>
#include "core/rows.hpp"
#include "kernels/kernels.hpp"
#include "points/intake.hpp"

namespace rowflock {

bool make_unit(std::span<double> point) {
  const double length = kernels::exact_length(point);
  if (length == 0) return false;
  for (double& value : point) value /= length;
  return true;
}

Buffer<double> unit_factors(const Comm& comm, DataView points) {
  check_shape(comm, points);
  check_values(comm, points);
  Buffer<double> squares(points.rows());
  comm.agree([&] {
    for_each_block(points, [&](DataView block, Range rows) {
      if (!block.is_sparse()) return kernels::squared_lengths(dense(block), &squares[rows.begin]);
      for (Index i = 0; i < rows.size(); ++i)
        squares[rows.begin + i] = squared_length(sparse(block), i);
    });
  });
  const Index first_row = comm.sum_before(points.rows());
  comm.agree([&] {
    if (const auto found = std::ranges::find(squares, 0.0); found != squares.end()) {
      refuse(
          "row {} (counting from 0) is zero, and has no direction for the cosine metric; `missing "
          "= drop` leaves such rows out",
          first_row + (found - squares.begin()));
    }
  });
  for (double& square : squares) square = 1 / std::sqrt(square);
  return squares;
}

void to_distances(std::span<const double> squares, Metric metric, std::span<double> out) {
  if (metric == Metric::cosine) {
    std::ranges::transform(squares, out.begin(), [](double square) { return square / 2; });
  } else {
    std::ranges::transform(squares, out.begin(), [](double square) { return std::sqrt(square); });
  }
}

Matrix<double> as_distances(Matrix<double> squares, Metric metric) {
  to_distances(squares.values, metric, squares.values);
  return squares;
}

void scale_values(std::span<const Index> offsets, const double* factors, std::span<double> values) {
  for (Index row = 0; row + 1 < std::ssize(offsets); ++row) {
    for (Index e = offsets[row]; e < offsets[row + 1]; ++e) values[e] *= factors[row];
  }
}

DataView unit_rows(const Comm& comm, DataView points, RowBuffer& buffer) {
  const Buffer<double> factors = unit_factors(comm, points);
  comm.agree([&] {
    if (!points.is_sparse())
      return kernels::active().scale_rows(dense(points), iota(points.rows()), factors.data(),
                                          buffer.dense);
    read_rows(points, iota(points.rows()), buffer);
    scale_values(buffer.sparse.offsets, factors.data(), buffer.sparse.values);
  });
  return points.is_sparse() ? DataView(buffer.sparse) : DataView(buffer.dense);
}

}  // namespace rowflock
