#include "kmeans/dataset.hpp"

#include <cmath>
#include <utility>

#include "comm/sums.hpp"

namespace rowflock::clustering {

Dataset::Dataset(const Comm& comm, std::unique_ptr<Rows> rows, Buffer<double> weights,
                 bool spherical)
    : comm_(&comm), rows_(std::move(rows)), weights_(std::move(weights)), spherical_(spherical) {
  const Partition layout = comm.partition(rows_->size());
  mine_ = layout.of(comm.rank());
  total_rows_ = layout.total();
  if (comm.any(!weights_.empty())) {
    const PointsView column(weights_.data(), std::ssize(weights_), 1);
    weight_digits_ = combine(comm, kernels::active().digits(column));
    total_weight_ = sum_all(comm, weights_);
    Buffer<double> costs = weights_;
    for (std::size_t i = 0; i < costs.size(); ++i) costs[i] *= rows_->squares_from_origin()[i];
    cost_about_origin_ = sum_all(comm, costs);
  } else {
    total_weight_ = static_cast<double>(total_rows_);
    cost_about_origin_ = sum_all(comm, rows_->squares_from_origin());
  }
}

bool Dataset::project(std::span<double> point) const {
  if (!spherical_) return true;
  const double length = std::sqrt(kernels::exact_distance(point, std::vector(point.size(), 0.0)));
  if (length == 0) return false;
  for (double& value : point) value /= length;
  return true;
}

Buffer<double> Dataset::costs(const Centers& centers, std::span<const Label> labels) const {
  Buffer<double> squares = rows_->distances(centers, labels);
  for (std::size_t row = 0; row < weights_.size(); ++row) squares[row] *= weights_[row];
  return squares;
}

Centers Dataset::rows_at(std::span<const Index> rows) const {
  Centers found(std::ssize(rows), rows_->dim(), 0.0);
  for (Index i = 0; i < found.rows; ++i) {
    if (mine_.contains(rows[i])) rows_->copy_row(rows[i] - mine_.begin, found.row(i));
  }
  comm_->allreduce(found.values);
  // Adding the other ranks' zeros turns −0 into 0. One rank must do the same.
  for (double& value : found.values) value += 0.0;
  return found;
}

}  // namespace rowflock::clustering
