#include "calls/center_distances.hpp"

#include "core/algebra.hpp"
#include "eigen/dense.hpp"
#include "k_means/options.hpp"
#include "kernels/kernels.hpp"
#include "points/directions.hpp"
#include "points/intake.hpp"

namespace rowflock::calls {
namespace {

constexpr Index block_rows = 256;

/// Each row's inner products with the columns of `centers`, and its own squared length.
void multiply_rows(DataView block, std::span<const double> origin, const Matrix<double>& centers,
                   Matrix<double>& products, std::span<double> squares) {
  if (block.is_sparse()) {
    const SparseView rows = sparse(block);
    std::ranges::fill(products.values, 0.0);
    for (Index i = 0; i < rows.rows(); ++i) {
      squares[i] = squared_length(rows, i);
      for (Index e = rows.offsets[i]; e < rows.offsets[i + 1]; ++e) {
        for (Index c = 0; c < centers.cols; ++c)
          products(i, c) += rows.values[e] * centers(rows.columns[e], c);
      }
    }
    return;
  }
  Matrix<double> rows = to_doubles(dense(block));
  for (Index i = 0; i < rows.rows; ++i) {
    squares[i] = kernels::exact_distance(rows.row(i), origin);
    std::ranges::transform(rows.row(i), origin, rows.row(i).begin(), std::minus());
  }
  eigen::multiply(rows, centers, products.values.data());
}

}  // namespace

template <class T>
Matrix<T> center_distances(const Comm& comm, DataView points, const Matrix<double>& centers,
                           Metric metric) {
  check_points(comm, points);
  k_means::check_centers(centers, points.dim());
  const Buffer<double> factors =
      metric == Metric::cosine ? unit_factors(comm, points) : Buffer<double>();
  Matrix<T> distances;
  comm.agree([&] {
    // Measured from among the centres, data far from 0 lose no digits.
    std::vector<double> origin(centers.cols, 0.0);
    if (metric == Metric::euclidean && !points.is_sparse()) origin.assign_range(centers.row(0));
    Matrix<double> moved = centers;
    std::vector<double> center_squares(centers.rows);
    for (Index c = 0; c < centers.rows; ++c) {
      center_squares[c] = kernels::exact_distance(centers.row(c), origin);
      std::ranges::transform(centers.row(c), origin, moved.row(c).begin(), std::minus());
      if (metric == Metric::cosine) make_unit(moved.row(c));
    }
    moved = transposed(moved);

    eigen::reserve_blas_workspace();
    distances = {points.rows(), centers.rows};
    RowBuffer buffer;
    Matrix<double> products(block_rows, centers.rows);
    std::vector<double> squares(block_rows);
    for_each_piece({0, points.rows()}, block_rows, [&](Range rows) {
      multiply_rows(read_rows(points, rows, buffer), origin, moved, products, squares);
      for (Index i = 0; i < rows.size(); ++i) {
        T* const out = &distances(rows.begin + i, 0);
        if (metric == Metric::cosine) {
          for (Index c = 0; c < centers.rows; ++c)
            out[c] = static_cast<T>(std::max(0.0, 1 - products(i, c) * factors[rows.begin + i]));
        } else {
          for (Index c = 0; c < centers.rows; ++c)
            out[c] = static_cast<T>(
                std::sqrt(std::max(0.0, squares[i] + center_squares[c] - 2 * products(i, c))));
        }
      }
    });
  });
  return distances;
}

template Matrix<float> center_distances(const Comm&, DataView, const Matrix<double>&, Metric);
template Matrix<double> center_distances(const Comm&, DataView, const Matrix<double>&, Metric);

}  // namespace rowflock::calls
