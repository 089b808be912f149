#pragma once

#include <memory>

#include "kmeans/rows.hpp"

namespace rowflock::clustering {

/// Weighted rows spread over the ranks: X itself, or a sample that stands in for it.
class Dataset {
 public:
  /// Collective. Without weights, each row weighs 1. With `spherical`, rows have unit length, and
  /// centres are kept so.
  Dataset(const Comm& comm, std::unique_ptr<Rows> rows, Buffer<double> weights, bool spherical);

  const Comm& comm() const { return *comm_; }
  const Rows& rows() const { return *rows_; }
  bool spherical() const { return spherical_; }
  /// This rank's rows, in global numbers.
  Range mine() const { return mine_; }
  Index total_rows() const { return total_rows_; }

  double weight(Index row) const { return weights_.empty() ? 1 : weights_[row]; }
  /// Null if each row weighs 1.
  const double* weights() const { return weights_.empty() ? nullptr : weights_.data(); }
  /// Of all ranks' weights.
  Digits weight_digits() const { return weight_digits_; }

  double total_weight() const { return total_weight_; }
  /// The inertia of one centre at rows().origin().
  double cost_about_origin() const { return cost_about_origin_; }

  /// Makes a point fit to be a centre. Returns false for a zero that should have unit length.
  bool project(std::span<double> point) const;

  /// Each local row's share of the inertia: its weight times its squared distance.
  Buffer<double> costs(const Centers& centers, std::span<const Label> labels) const;

  /// The rows with these global numbers, on every rank. Collective.
  Centers rows_at(std::span<const Index> rows) const;

 private:
  const Comm* comm_;
  std::unique_ptr<Rows> rows_;
  Buffer<double> weights_;
  bool spherical_;
  Range mine_;
  Index total_rows_;
  Digits weight_digits_{1, 1};
  double total_weight_;
  double cost_about_origin_;
};

/// Centres, with what they make of a dataset.
struct Fit {
  Centers centers;
  /// For each local row.
  Buffer<Label> labels;
  Buffer<double> costs;
  /// The total weight of each cluster. One is zero only if there are too few distinct rows.
  std::vector<double> masses;
  double inertia = 0;
  int iterations = 0;
  bool converged = false;
};

}  // namespace rowflock::clustering
