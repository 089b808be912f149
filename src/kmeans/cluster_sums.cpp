#include "kmeans/cluster_sums.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "comm/sums.hpp"

namespace rowflock::clustering {
namespace {

Digits at_least_one_digit(Digits digits) {
  return digits.largest > 0 ? digits : Digits{1, 1};
}

}  // namespace

ClusterSums::ClusterSums(const Dataset& data, Index k)
    : data_(data),
      unit_(std::ldexp(1.0, std::ilogb(at_least_one_digit(data.rows().digits()).largest))),
      format_(at_least_one_digit(data.rows().digits()) * data.weight_digits(), data.total_rows()),
      changes_(k, format_.limbs() * (data.rows().dim() + 1), 0.0),
      totals_(changes_),
      touched_(k, 0),
      outdated_(k, false) {}

void ClusterSums::apply(std::span<const Move> moves) {
  data_.rows().accumulate(data_.weights(), unit_, moves, format_, changes_);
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
  return format_.value(&totals_(cluster, dim), dim + 1) / unit_;
}

std::vector<double> ClusterSums::masses() const {
  std::vector<double> all(totals_.rows);
  for (Index cluster = 0; cluster < totals_.rows; ++cluster) all[cluster] = mass(cluster);
  return all;
}

double ClusterSums::update(Centers& centers) {
  const Index dim = centers.cols;
  const std::vector<double> zero(dim, 0.0);
  Centers mean(1, dim);
  const auto square_from = [&](const double* point) {
    double square = 0;
    kernels::active().distances_to_point(mean, point, &square);
    return square;
  };
  double shift = 0;
  for (Index cluster = 0; cluster < centers.rows; ++cluster) {
    if (!outdated_[cluster] || mass(cluster) <= 0) continue;
    outdated_[cluster] = false;
    std::ranges::fill(mean.values, 0.0);
    for (int limb = 0; limb < format_.limbs(); ++limb) {
      const double* sum = &totals_(cluster, limb * (dim + 1));
      for (Index j = 0; j < dim; ++j) mean.values[j] += sum[j];
    }
    const double divisor = data_.spherical() ? std::sqrt(square_from(zero.data())) : mass(cluster);
    if (divisor == 0) continue;  // directions that cancel have no mean
    for (double& value : mean.values) value /= divisor;
    shift += square_from(&centers(cluster, 0));
    std::ranges::copy(mean.values, &centers(cluster, 0));
  }
  return shift;
}

Fit fit_labels(const Dataset& data, Buffer<Label> labels, Index k) {
  ClusterSums sums(data, k);
  std::vector<Move> moves;
  for (Local row = 0; row < std::ssize(labels); ++row) {
    moves.push_back({row, -1, labels[row]});
    if (moves.size() == 1024 || row + 1 == std::ssize(labels)) {
      sums.apply(moves);
      moves.clear();
    }
  }
  sums.allreduce();
  Fit fit{Centers(k, data.rows().dim(), 0.0), std::move(labels), {}, sums.masses()};
  sums.update(fit.centers);
  fit.costs = data.costs(fit.centers, fit.labels);
  fit.inertia = sum_all(data.comm(), fit.costs);
  return fit;
}

}  // namespace rowflock::clustering
