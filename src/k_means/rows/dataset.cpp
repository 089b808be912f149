#include "k_means/rows/dataset.hpp"

#include <cmath>
#include <utility>

#include "comm/repartition.hpp"
#include "comm/sharers.hpp"
#include "comm/sums.hpp"
#include "k_means/rows/dense_rows.hpp"
#include "k_means/rows/sparse_rows.hpp"
#include "points/directions.hpp"
#include "points/intake.hpp"

namespace rowflock::k_means {
Dataset Dataset::of(const Comm& comm, DataView points, Metric metric,
                    std::span<const double> weights, Upfront upfront, WorkspacePointer workspace) {
  check_shape(comm, points);
  check_weights(comm, weights, points.rows());
  std::unique_ptr<Rows> rows;
  if (points.is_sparse()) {
    rows = std::make_unique<SparseRows>(comm, points, metric, std::move(workspace));
  } else {
    rows = std::make_unique<DenseRows>(comm, points, metric, upfront, std::move(workspace));
  }
  check_scale(rows->dynamic_range());
  return {comm, std::move(rows), {weights.begin(), weights.end()}, metric == Metric::cosine};
}

Dataset Dataset::of_centers(const Comm& comm, const Centers& centers) {
  const PointsView share = slice(centers, even_share(centers.rows, comm.rank(), comm.size()));
  return {comm,
          std::make_unique<DenseRows>(comm, share, Metric::euclidean, Upfront::nothing),
          {},
          false};
}

Dataset Dataset::subset(std::span<const Local> rows, Buffer<double> weights) const {
  std::unique_ptr<Rows> copy = rows_->subset(*comm_, rows);
  if (comm_->any(!weights.empty())) move_rows(*comm_, weights, comm_->partition(copy->size()));
  Dataset sample(*comm_, std::move(copy), std::move(weights), spherical_);
  sample.search_ = search_;
  return sample;
}

Dataset::Dataset(const Comm& comm, std::unique_ptr<Rows> rows, Buffer<double> weights,
                 bool spherical)
    : comm_(&comm),
      rows_(std::move(rows)),
      weights_(std::move(weights)),
      spherical_(spherical),
      layout_(comm.partition(rows_->size())) {
  if (comm.any(!weights_.empty())) {
    const PointsView column(weights_.data(), std::ssize(weights_), 1);
    weight_range_ = combine(comm, kernels::active().dynamic_range(column));
    total_weight_ = sum_all(comm, weights_);
    Buffer<double> costs = weights_;
    for (std::size_t i = 0; i < costs.size(); ++i) costs[i] *= rows_->squares_from_origin()[i];
    cost_about_origin_ = sum_all(comm, costs);
  } else {
    total_weight_ = static_cast<double>(total_rows());
    cost_about_origin_ = sum_all(comm, rows_->squares_from_origin());
  }
}

bool Dataset::project(std::span<double> point) const {
  return !spherical_ || make_unit(point);
}

Buffer<double> Dataset::costs(Buffer<double> squares) const {
  for (std::size_t row = 0; row < weights_.size(); ++row) squares[row] *= weights_[row];
  return squares;
}

std::vector<double> Dataset::masses(std::span<const Label> labels, Label k) const {
  if (comm_->any(is_weighted())) return sum_by_label(*comm_, weights_, labels, k);
  const std::vector<Index> counts = count_by_label(*comm_, labels, k);
  return {counts.begin(), counts.end()};
}

Centers Dataset::rows_at(std::span<const Index> rows) const {
  return shared_by_pieces(*comm_, std::ssize(rows), rows_->dim(), [&](Range piece) {
    Centers found(piece.size(), rows_->dim(), 0.0);
    for (Index i = 0; i < found.rows; ++i) {
      if (const Index row = rows[piece.begin + i]; mine().contains(row))
        rows_->copy_row(row - mine().begin, found.row(i));
    }
    comm_->allreduce(found.values);
    // Adding the other ranks' zeros turns −0 into 0. One rank must do the same.
    for (double& value : found.values) value += 0.0;
    return std::move(found.values);
  });
}

void Dataset::redistribute(Fit& fit) const {
  move_rows(*comm_, fit.labels, layout_);
  move_rows(*comm_, fit.costs, layout_);
  redistribute(fit.memberships);
}

Fit evaluate(const Dataset& data, Fit fit, std::optional<Buffer<double>> squares) {
  fit.costs =
      data.costs(squares ? *std::move(squares) : data.rows().distances(fit.centers, fit.labels));
  fit.inertia = sum_all(data.comm(), fit.costs);
  return fit;
}

}  // namespace rowflock::k_means
