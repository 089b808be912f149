#include "k_means/assignment/cluster_sums.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "comm/sharers.hpp"

namespace rowflock::k_means {
namespace {

/// Sums are kept if they take no more than this on a rank, or this on all ranks of any node.
constexpr Index rank_bytes = Index{4} << 20;
/// They are kept too if they are within this, and take less than sorting the rows by cluster would.
constexpr Index few_bytes = Index{16} << 20;
constexpr Index sorted_row_bytes = 20;
constexpr Index node_bytes = Index{192} << 20;
constexpr Index moves_at_once = 4096;

bool has_room(const Dataset& data, Index bytes) {
  const Comm& comm = data.comm();
  return bytes <= rank_bytes ||
         bytes <= std::min(few_bytes, sorted_row_bytes * data.total_rows() / comm.size()) ||
         (bytes <= node_bytes && bytes * comm.max(comm.node().size()) <= node_bytes &&
          static_cast<double>(bytes) <= comm.min(data.workspace().spare()));
}

Index kept_bytes(const RowSums& sums, Index k) {
  return 2 * k * sums.width() * Index{sizeof(double)};
}

double variance_about(const Dataset& data, const RowSums& sums,
                      std::span<const double> sum_of_all) {
  std::vector<double> mean(data.rows().dim());
  sums.find_mean(sum_of_all, mean);
  const double about_origin = data.cost_about_origin() / data.total_weight();
  return std::max(0.0, about_origin - kernels::exact_distance(mean, data.rows().origin())) /
         static_cast<double>(mean.size());
}

}  // namespace

ClusterSums::ClusterSums(const Dataset& data, Index k)
    : data_(data),
      sums_(data),
      are_kept_(has_room(data, kept_bytes(sums_, k))),
      claim_(data.workspace(), are_kept_ ? static_cast<double>(kept_bytes(sums_, k)) : 0),
      sharers_(data.comm(), are_kept_ ? 0 : k * data.rows().dim() * Index{sizeof(double)}),
      masses_(k, 0.0),
      touched_(k, 0),
      outdated_(k, false),
      gains_(k, 0.0) {
  if (are_kept_) {
    changes_ = totals_ = Matrix<double>(k, sums_.width(), 0.0);
  } else {
    labels_.resize(data.rows().size());
  }
}

void ClusterSums::apply(std::span<const Move> moves) {
  if (are_kept_) sums_.apply(moves, {}, changes_);
  for (const Move& move : moves) {
    if (!are_kept_) labels_[move.row] = move.to;
    if (move.from >= 0) touched_[move.from] = 1;
    touched_[move.to] = 1;
  }
}

bool ClusterSums::allreduce() {
  data_.comm().allreduce(touched_, MPI_MAX);
  std::vector<Index> changed;
  for (Index cluster = 0; cluster < std::ssize(touched_); ++cluster) {
    if (std::exchange(touched_[cluster], 0) == 0) continue;
    changed.push_back(cluster);
    outdated_[cluster] = true;
  }
  if (!are_kept_) {
    masses_ = sums_.masses(labels_, std::ssize(masses_));
    return !changed.empty();
  }
  // The changed rows close ranks at the top of the matrix, and are reduced there.
  for (Index i = 0; i < std::ssize(changed); ++i) {
    if (changed[i] != i) std::ranges::swap_ranges(changes_.row(i), changes_.row(changed[i]));
  }
  std::span<double> packed(changes_.values.data(), changed.size() * changes_.cols);
  data_.comm().allreduce(packed);
  for (Index i = 0; i < std::ssize(changed); ++i) {
    double* total = &totals_(changed[i], 0);
    for (double& change : changes_.row(i)) *total++ += std::exchange(change, 0.0);
    masses_[changed[i]] = sums_.mass(totals_.row(changed[i]));
  }
  return !changed.empty();
}

std::optional<double> ClusterSums::loss() const {
  double left = data_.cost_about_origin();
  for (std::size_t cluster = 0; cluster < masses_.size(); ++cluster)
    left -= masses_[cluster] * gains_[cluster];
  return left > 1e-9 * data_.cost_about_origin() ? std::optional(left) : std::nullopt;
}

double ClusterSums::mean_variance() const {
  if (!are_kept_) return k_means::mean_variance(data_);
  std::vector<double> all(sums_.width(), 0.0);
  for (Index e = 0; e < totals_.rows; ++e)
    std::ranges::transform(all, totals_.row(e), all.begin(), std::plus());
  return variance_about(data_, sums_, all);
}

std::array<double, 2> ClusterSums::move_center(std::span<double> mean,
                                               std::span<double> center) const {
  double gain = kernels::exact_distance(mean, data_.rows().origin());
  if (data_.spherical()) {
    const double length =
        std::sqrt(std::inner_product(mean.begin(), mean.end(), mean.begin(), 0.0));
    gain -= (1 - length) * (1 - length);
  }
  if (!data_.project(mean)) return {0, gain};
  const double shift = kernels::exact_distance(mean, center);
  std::ranges::copy(mean, center.begin());
  return {shift, gain};
}

double ClusterSums::update(Centers& centers) {
  std::vector<Label> due;
  for (Label cluster = 0; cluster < centers.rows; ++cluster) {
    if (!outdated_[cluster] || masses_[cluster] <= 0) continue;
    outdated_[cluster] = false;
    due.push_back(cluster);
  }
  Buffer<std::array<double, 2>> found(centers.rows);
  if (are_kept_) {
    std::vector<double> mean(centers.cols);
    for (const Label c : due) {
      sums_.find_mean(totals_.row(c), mean);
      found[c] = move_center(mean, centers.row(c));
    }
  } else {
    sharers_.share(found);
    sums_.update_centers(sharers_, joining(labels_), {}, due, centers,
                         [&](Label c, double /*mass*/, std::span<double> mean,
                             std::span<double> center) { found[c] = move_center(mean, center); });
  }
  double shift = 0;
  for (const Label c : due) {
    shift += found[c][0];
    gains_[c] = found[c][1];
  }
  return shift;
}

double mean_variance(const Dataset& data) {
  const RowSums sums(data);
  Matrix<double> all(1, sums.width(), 0.0);
  std::vector<Move> moves;
  for_each_piece({0, data.rows().size()}, moves_at_once, [&](Range rows) {
    moves.clear();
    for (Index row = rows.begin; row < rows.end; ++row)
      moves.push_back({static_cast<Local>(row), -1, 0});
    sums.apply(moves, {}, all);
  });
  data.comm().allreduce(all.values);
  return variance_about(data, sums, all.row(0));
}

Fit fit_of_labels(const Dataset& data, Buffer<Label> labels, Label k) {
  ClusterSums sums(data, k);
  Buffer<Move> moves;
  data.comm().agree([&] { moves = joining(labels); });
  sums.apply(std::exchange(moves, {}));
  sums.allreduce();
  Fit fit{sums.sharers().writable({k, data.rows().dim(), 0.0}), std::move(labels)};
  sums.update(fit.centers);
  fit.masses = sums.masses();
  return evaluate(data, std::move(fit));
}

Buffer<Move> joining(std::span<const Label> labels) {
  Buffer<Move> moves(labels.size());
  for (Local row = 0; row < std::ssize(labels); ++row) moves[row] = {row, -1, labels[row]};
  return moves;
}

}  // namespace rowflock::k_means
