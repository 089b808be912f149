#include "k_means/assignment/cluster_sums.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace rowflock::k_means {
namespace {

DynamicRange at_least_one_digit(DynamicRange range) {
  return range.largest > 0 ? range : DynamicRange{1, 1};
}

}  // namespace

ClusterSums::ClusterSums(const Dataset& data, Index k, DynamicRange shares)
    : data_(data),
      unit_(std::ldexp(1.0, std::ilogb(at_least_one_digit(data.rows().dynamic_range()).largest))),
      format_(at_least_one_digit(data.rows().dynamic_range()) * data.weight_range() * shares,
              data.total_rows()),
      changes_(k, format_.limbs() * kernels::limb_stride(data.rows().dim()), 0.0),
      totals_(k, changes_.cols, 0.0),
      touched_(k, 0),
      outdated_(k, false),
      gains_(k, 0.0) {}

void ClusterSums::apply(std::span<const Label> labels) {
  constexpr std::size_t chunk = 1024;
  std::vector<Move> moves;
  for (Local row = 0; row < std::ssize(labels); ++row) {
    moves.push_back({row, -1, labels[row]});
    if (moves.size() < chunk && row + 1 < std::ssize(labels)) continue;
    apply(moves);
    moves.clear();
  }
}

void ClusterSums::clear() {
  std::ranges::fill(totals_.values, 0.0);
}

void ClusterSums::apply(std::span<const Move> moves, std::span<const double> shares) {
  move_weights_.assign(shares.begin(), shares.end());
  if (data_.is_weighted()) {
    move_weights_.resize(moves.size(), 1);
    for (std::size_t i = 0; i < moves.size(); ++i) move_weights_[i] *= data_.weight(moves[i].row);
  }
  const double* weights = move_weights_.empty() ? nullptr : move_weights_.data();
  data_.rows().accumulate(weights, unit_, moves, format_, changes_);
  for (const Move& move : moves) {
    if (move.from >= 0) touched_[move.from] = 1;
    touched_[move.to] = 1;
  }
}

bool ClusterSums::allreduce() {
  data_.comm().allreduce(touched_, MPI_MAX);
  std::vector<Index> changed;
  for (Index cluster = 0; cluster < totals_.rows; ++cluster) {
    if (std::exchange(touched_[cluster], 0) != 0) changed.push_back(cluster);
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
    outdated_[changed[i]] = true;
  }
  return !changed.empty();
}

double ClusterSums::mass(Index cluster) const {
  const Index dim = data_.rows().dim();
  return format_.value(&totals_(cluster, dim), kernels::limb_stride(dim)) / unit_;
}

std::vector<double> ClusterSums::masses() const {
  std::vector<double> all(totals_.rows);
  for (Index cluster = 0; cluster < totals_.rows; ++cluster) all[cluster] = mass(cluster);
  return all;
}

void ClusterSums::add_sum(Index cluster, std::span<double> to) const {
  for (int limb = 0; limb < format_.limbs(); ++limb) {
    const double* sum = &totals_(cluster, limb * kernels::limb_stride(std::ssize(to)));
    for (double& value : to) value += *sum++;
  }
}

std::optional<double> ClusterSums::loss() const {
  double left = data_.cost_about_origin();
  for (Index cluster = 0; cluster < totals_.rows; ++cluster)
    left -= mass(cluster) * gains_[cluster];
  return left > 1e-9 * data_.cost_about_origin() ? std::optional(left) : std::nullopt;
}

double ClusterSums::mean_variance() const {
  std::vector<double> mean(data_.rows().dim(), 0.0);
  for (Index cluster = 0; cluster < totals_.rows; ++cluster) add_sum(cluster, mean);
  for (double& value : mean) value /= data_.total_weight();
  const double about_origin = data_.cost_about_origin() / data_.total_weight();
  return std::max(0.0, about_origin - kernels::exact_distance(mean, data_.rows().origin())) /
         static_cast<double>(mean.size());
}

double ClusterSums::update(Centers& centers) {
  std::vector<double> mean(centers.cols);
  double shift = 0;
  for (Index cluster = 0; cluster < centers.rows; ++cluster) {
    if (!outdated_[cluster] || mass(cluster) <= 0) continue;
    outdated_[cluster] = false;
    std::ranges::fill(mean, 0.0);
    add_sum(cluster, mean);
    const double total = mass(cluster);
    for (double& value : mean) value /= total;
    gains_[cluster] = kernels::exact_distance(mean, data_.rows().origin());
    if (data_.spherical()) {
      const double length =
          std::sqrt(std::inner_product(mean.begin(), mean.end(), mean.begin(), 0.0));
      gains_[cluster] -= (1 - length) * (1 - length);
    }
    if (!data_.project(mean)) continue;
    shift += kernels::exact_distance(mean, centers.row(cluster));
    std::ranges::copy(mean, &centers(cluster, 0));
  }
  return shift;
}

}  // namespace rowflock::k_means
