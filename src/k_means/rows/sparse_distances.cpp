#include "k_means/rows/sparse_distances.hpp"

#include <cmath>

#include "comm/sharers.hpp"
#include "core/rows.hpp"

namespace rowflock::k_means {
namespace {

/// A difference below this part of its terms has lost too many digits.
constexpr double cancelled = 1e-4;
/// So many columns stay in cache while they are transposed.
constexpr Index tile = 64;

}  // namespace

SparseDistances::SparseDistances(SparseView points, const Centers& centers)
    : points_(points), centers_(centers), squares_(centers.rows), dense_row_(points.dim, 0.0) {
  kernels::active().distances_to_point(centers, dense_row_.data(), squares_.data());
}

double SparseDistances::operator()(Index row, Index center) const {
  const std::span<const double> c = centers_.row(center);
  if (points_.dim <= dense_limit) {
    copy_row(points_, row, dense_row_);
    return kernels::exact_distance(dense_row_, c);
  }
  double inside = 0;
  double covered = 0;
  for (Index e = points_.offsets[row]; e < points_.offsets[row + 1]; ++e) {
    const double entry = c[points_.columns[e]];
    inside += (points_.values[e] - entry) * (points_.values[e] - entry);
    covered += entry * entry;
  }
  const double outside = squares_[center] - covered;
  if (outside > cancelled * covered || inside > cancelled * covered)
    return inside + std::max(outside, 0.0);
  // The row is so near the centre that the difference above has lost its digits.
  copy_row(points_, row, dense_row_);
  return kernels::exact_distance(dense_row_, c);
}

SparseScreen::SparseScreen(const Comm& comm, SparseView points, DynamicRange range,
                           const Centers& centers)
    : points_(points), exact_(points, centers), estimates_(centers.rows) {
  for (Index c = 0; c < centers.rows; ++c) {
    longest_center_ = std::max(longest_center_, std::sqrt(exact_.square_of(c)));
  }
  scale_ = 1 / std::max({range.largest, longest_center_, 1e-150});
  const Index width = round_up(centers.rows, kernels::block);
  const Sharers sharers(comm, width * centers.cols * Index{sizeof(float)});
  by_column_ = sharers.build<float>(centers.cols, width, [&](Matrix<float>& transposed) {
    for_each_piece(sharers.part(centers.cols), tile, [&](Range columns) {
      for (Index c = 0; c < width; ++c) {
        for (Index j = columns.begin; j < columns.end; ++j)
          transposed(j, c) = c < centers.rows ? static_cast<float>(centers(c, j) * scale_) : 0;
      }
    });
  });
  dots_.resize(by_column_.cols);
}

double SparseScreen::estimate(Index row) {
  const Index first = points_.offsets[row];
  const Index count = points_.offsets[row + 1] - first;
  const double* values = points_.values.data() + first;
  kernels::active().sparse_dots(points_.columns.subspan(first, count), values, scale_, by_column_,
                                dots_.data());
  double square = 0;
#pragma omp simd reduction(+ : square)
  for (Index e = 0; e < count; ++e) square += values[e] * values[e];
  const double unscale = 1 / (scale_ * scale_);
  for (Index c = 0; c < std::ssize(estimates_); ++c) {
    estimates_[c] = square + exact_.square_of(c) - 2 * unscale * dots_[c];
  }
  // Rounding in the float32 sum, its underflow, and rounding in the squares.
  const auto terms = static_cast<double>(count + 4);
  return terms * (0x1p-22 * std::sqrt(square) * longest_center_ + 0x1p-120 * unscale) +
         1e-9 * (square + longest_center_ * longest_center_);
}

}  // namespace rowflock::k_means
