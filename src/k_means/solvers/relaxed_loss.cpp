#include "k_means/solvers/relaxed_loss.hpp"

#include "comm/sharers.hpp"
#include "comm/sums.hpp"

namespace rowflock::k_means {

RelaxedLoss::RelaxedLoss(const Dataset& data, Memberships& z, const Centers& centers,
                         std::span<const double> squares)
    : data_(data),
      z_(z),
      sums_(data, {1, share_unit}),
      all_clusters_(iota<Label>(centers.rows)),
      fixed_masses_(centers.rows),
      first_offsets_(centers.rows),
      offsets_(centers.rows) {
  Buffer<Move> fixed;
  Buffer<double> costs(z.clusters.rows, 0.0);
  fixed.reserve(z.clusters.rows);
  for (Local row = 0; row < z.clusters.rows; ++row) {
    if (z.clusters.cols == 1 || z.clusters(row, 1) < 0) {
      fixed.push_back({row, -1, z.clusters(row, 0)});
      costs[row] = data.weight(row) * squares[row];
      continue;
    }
    starts_.push_back(std::ssize(entries_));
    for (const Label cluster : z.clusters.row(row)) {
      if (cluster >= 0) entries_.push_back({row, cluster});
    }
  }
  starts_.push_back(std::ssize(entries_));
  fixed_cost_ = sum_all(data.comm(), costs);

  const Sharers sharers(data.comm(), centers);
  sharers.share(first_offsets_);
  sharers.share(offsets_);
  fixed_means_ = sharers.build<double>(centers.rows, centers.cols, [&](Centers& means) {
    sums_.allreduce(fixed, {}, all_clusters_, centers.rows,
                    [&](std::span<const Label> some, const Matrix<double>& sums) {
                      for (Index i = 0; i < std::ssize(some); ++i)
                        fixed_masses_[some[i]] = sums_.mass(sums.row(i));
                      sharers.deal(some, [&](Index i) {
                        sums_.find_mean(sums.row(i), means.row(some[i]));
                        first_offsets_[some[i]] =
                            kernels::exact_distance(means.row(some[i]), centers.row(some[i]));
                      });
                    });
  });
}

double RelaxedLoss::step_rows(const Centers& centers, const ShareStep& step_shares) {
  Buffer<double> squares(entries_.size());
  data_.rows().distances(centers, entries_, squares.data());
  Buffer<double> costs(starts_.size() - 1, 0.0);
  moves_.clear();
  shares_.clear();
  for (std::size_t i = 0; i < costs.size(); ++i) {
    const Local row = entries_[starts_[i]].row;
    const std::span<float> shares = z_.shares.row(row).first(starts_[i + 1] - starts_[i]);
    step_shares(std::span(squares).subspan(starts_[i], shares.size()), shares);
    for (Index j = 0; j < std::ssize(shares); ++j) {
      if (shares[j] == 0) continue;
      costs[i] += data_.weight(row) * shares[j] * squares[starts_[i] + j];
      moves_.push_back({row, -1, entries_[starts_[i] + j].other});
      shares_.push_back(shares[j]);
    }
  }
  return sum_all(data_.comm(), costs);
}

double RelaxedLoss::step(Centers& centers, const ShareStep& step_shares,
                         const CenterStep& step_center) {
  double loss = fixed_cost_ + step_rows(centers, step_shares);
  sums_.update_centers(moves_, shares_, all_clusters_, centers,
                       [&](Label c, double mass, std::span<double> mean, std::span<double> center) {
                         offsets_[c] = kernels::exact_distance(fixed_means_.row(c), center);
                         for (Index j = 0; j < std::ssize(mean); ++j)
                           mean[j] = 2 * (mass * (center[j] - mean[j]) +
                                          fixed_masses_[c] * (center[j] - fixed_means_(c, j)));
                         step_center(c, mean, mass + fixed_masses_[c], center);
                       });
  for (const Label c : all_clusters_) loss += fixed_masses_[c] * (offsets_[c] - first_offsets_[c]);
  return loss;
}

}  // namespace rowflock::k_means
