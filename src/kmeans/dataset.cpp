#include "kmeans/dataset.hpp"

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
  }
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
