#pragma once

#include <memory>

#include "comm/exchange.hpp"
#include "comm/repartition.hpp"
#include "k_means/rows/rows.hpp"

namespace rowflock::k_means {

/// The relaxed Zᵀ of gradient descent: a few clusters for each local row, then −1, and the row's
/// shares in them.
struct Memberships {
  Matrix<Label> clusters;
  Matrix<float> shares;
};

/// Centres, with what they make of a dataset.
struct Fit {
  Centers centers{};
  /// For each local row.
  Buffer<Label> labels{};
  Buffer<double> costs{};
  /// The total weight of each cluster. One is zero only if there are too few distinct rows.
  std::vector<double> masses{};
  double inertia = 0;
  int iterations = 0;
  bool converged = false;
  /// Whether the iterations were rounds of Hartigan's method.
  bool by_hartigan = false;
  /// How often the refinement tried other places for some centres.
  Index trials = 0;
  std::vector<double> loss_curve{};
  /// Under size bounds.
  std::vector<double> prices{};
  /// Of gradient descent.
  Memberships memberships{};
};

/// Weighted rows spread over the ranks: X itself, or a sample that stands in for it.
class Dataset {
 public:
  /// Collective. Without weights, each row weighs 1. With `spherical`, rows have unit length, and
  /// centres are kept so.
  Dataset(const Comm& comm, std::unique_ptr<Rows> rows, Buffer<double> weights, bool spherical);

  /// The caller's points. Collective; throws InputError if they or the weights are bad.
  static Dataset of(const Comm& comm, DataView points, Metric metric,
                    std::span<const double> weights = {}, Upfront upfront = Upfront::grid,
                    WorkspacePointer workspace = std::make_shared<Workspace>());

  /// Centres as rows, an even share on each rank. They must outlive it. Collective.
  static Dataset of_centers(const Comm& comm, const Centers& centers);

  /// A copy of some rows of each rank, with the given weights or none, spread evenly. Collective.
  Dataset subset(std::span<const Local> rows, Buffer<double> weights = {}) const;

  const Comm& comm() const { return *comm_; }
  const Rows& rows() const { return *rows_; }
  Workspace& workspace() const { return rows_->workspace(); }
  bool spherical() const { return spherical_; }
  /// How the solvers are to find each row's centre.
  Search search() const { return search_; }
  void set_search(Search search) { search_ = search; }
  /// This rank's rows, in global numbers.
  Range mine() const { return layout_.of(comm_->rank()); }
  Index total_rows() const { return layout_.total(); }

  double weight(Index row) const { return weights_.empty() ? 1 : weights_[row]; }
  bool is_weighted() const { return !weights_.empty(); }
  /// Of all ranks' weights.
  DynamicRange weight_range() const { return weight_range_; }

  double total_weight() const { return total_weight_; }
  /// The inertia of one centre at rows().origin().
  double cost_about_origin() const { return cost_about_origin_; }

  /// Makes a point fit to be a centre. Returns false for a zero that should have unit length.
  bool project(std::span<double> point) const;

  /// Each local row's share of the inertia: its weight times its squared distance.
  Buffer<double> costs(Buffer<double> squares) const;

  /// The total weight of each cluster. Collective.
  std::vector<double> masses(std::span<const Label> labels, Label k) const;

  /// The rows with these global numbers, on every rank. Collective.
  Centers rows_at(std::span<const Index> rows) const;

  /// Moves the rows of a state, if it has any, to the ranks that hold them here. Collective.
  void redistribute(Fit& fit) const;
  void redistribute(Buffer<Label>& labels) const { move_rows(*comm_, labels, layout_); }
  void redistribute(Memberships& z) const {
    move_rows(*comm_, z.clusters, layout_);
    move_rows(*comm_, z.shares, layout_);
  }

 private:
  const Comm* comm_;
  std::unique_ptr<Rows> rows_;
  Buffer<double> weights_;
  bool spherical_;
  Search search_ = Search::exact;
  Partition layout_;
  DynamicRange weight_range_{1, 1};
  double total_weight_;
  double cost_about_origin_;
};

/// Fills in the costs and the inertia, from the centres and labels, or from the squared distances
/// if they are known. Collective.
Fit evaluate(const Dataset& data, Fit fit, std::optional<Buffer<double>> squares = {});

}  // namespace rowflock::k_means
