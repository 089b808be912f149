#include "k_means/rows/sparse_distances.hpp"

#include <cmath>

#include "core/rows.hpp"

namespace rowflock::k_means {
namespace {

/// A difference below this part of its terms has lost too many digits.
constexpr double cancelled = 1e-4;
/// So many columns stay in cache while they are transposed.
constexpr Index tile = 256;

}  // namespace

SparseDistances::SparseDistances(const Centers& centers)
    : centers_(centers), squares_(centers.rows), dense_row_(centers.cols, 0.0) {
  kernels::active().distances_to_point(centers, dense_row_.data(), squares_.data());
}

double SparseDistances::operator()(const SparseView& points, Index row, Index center) const {
  const std::span<const double> c = centers_.row(center);
  if (points.dim <= dense_limit) {
    copy_row(points, row, dense_row_);
    return kernels::exact_distance(dense_row_, c);
  }
  double inside = 0;
  double covered = 0;
  for (Index e = points.offsets[row]; e < points.offsets[row + 1]; ++e) {
    const double entry = c[points.columns[e]];
    inside += (points.values[e] - entry) * (points.values[e] - entry);
    covered += entry * entry;
  }
  const double outside = squares_[center] - covered;
  if (outside > cancelled * covered || inside > cancelled * covered)
    return inside + std::max(outside, 0.0);
  // The row is so near the centre that the difference above has lost its digits.
  copy_row(points, row, dense_row_);
  return kernels::exact_distance(dense_row_, c);
}

SparseScreen::SparseScreen(const Comm& comm, DynamicRange range, const Centers& centers)
    : range_(range),
      sharers_(comm, round_up(centers.rows, kernels::block) * centers.cols * Index{sizeof(float)}),
      by_column_(centers.cols, round_up(centers.rows, kernels::block)),
      dots_(by_column_.cols),
      estimates_(centers.rows) {
  sharers_.share(by_column_.values);
  follow(centers);
}

void SparseScreen::follow(const Centers& centers) {
  exact_.emplace(centers);
  longest_center_ = 0;
  for (Index c = 0; c < centers.rows; ++c)
    longest_center_ = std::max(longest_center_, std::sqrt(exact_->square_of(c)));
  scale_ = kernels::float_scale(std::max(range_.largest, longest_center_));
  sharers_.sync();
  for_each_piece(sharers_.part(centers.cols), tile, [&](Range columns) {
    for (Index top = 0; top < by_column_.cols; top += kernels::block) {
      for (Index j = columns.begin; j < columns.end; ++j) {
        for (Index c = top; c < top + kernels::block; ++c)
          by_column_(j, c) = c < centers.rows ? static_cast<float>(centers(c, j) * scale_) : 0;
      }
    }
  });
  sharers_.sync();
}

double SparseScreen::estimate(const SparseView& points, Index row) {
  const Index first = points.offsets[row];
  const Index count = points.offsets[row + 1] - first;
  const double* values = points.values.data() + first;
  kernels::active().sparse_dots(points.columns.subspan(first, count), values, scale_, by_column_,
                                dots_.data());
  double square = 0;
#pragma omp simd reduction(+ : square)
  for (Index e = 0; e < count; ++e) square += values[e] * values[e];
  const double unscale = 1 / (scale_ * scale_);
  for (Index c = 0; c < std::ssize(estimates_); ++c) {
    estimates_[c] = square + exact_->square_of(c) - 2 * unscale * dots_[c];
  }
  const kernels::DotError error(count);
  // The last term is for rounding in the squares.
  return error.relative * std::sqrt(square) * longest_center_ + error.absolute * unscale +
         1e-9 * (square + longest_center_ * longest_center_);
}

std::span<const Label> SparseScreen::contenders(const SparseView& points, Index row, Index count) {
  const double error = estimate(points, row);
  least_.resize(count);
  std::ranges::partial_sort_copy(estimates_, least_);
  const double limit = least_.back() + 2 * error;
  contenders_.clear();
  for (Label c = 0; c < std::ssize(estimates_); ++c) {
    if (estimates_[c] <= limit) contenders_.push_back(c);
  }
  return contenders_;
}

}  // namespace rowflock::k_means
