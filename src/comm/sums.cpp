#include "comm/sums.hpp"

#include <array>

#include "rowflock/points.hpp"

namespace rowflock {
namespace {

template <class LabelOf>
std::vector<double> sum_into_bins(const Comm& comm, std::span<const double> values, Label n_bins,
                                  LabelOf bin_of) {
  double largest = 0;
#pragma omp simd reduction(max : largest)
  for (std::size_t i = 0; i < values.size(); ++i) largest = std::max(largest, std::abs(values[i]));
  largest = comm.max(largest);
  const FixedPoint format({largest, largest * 0x1p-80}, comm.sum(std::ssize(values)));

  Matrix<double> limbs(n_bins, format.limbs(), 0.0);
  for (std::size_t i = 0; i < values.size(); ++i) format.add(values[i], &limbs(bin_of(i), 0));
  comm.allreduce(limbs.values);

  std::vector<double> sums(n_bins);
  for (Label bin = 0; bin < n_bins; ++bin) sums[bin] = format.value(&limbs(bin, 0));
  return sums;
}

}  // namespace

Digits combine(const Comm& comm, Digits mine) {
  std::array extremes{mine.largest, -mine.finest};
  comm.allreduce(extremes, MPI_MAX);
  return {extremes[0], -extremes[1]};
}

std::vector<double> sum_by_label(const Comm& comm, std::span<const double> values,
                                 std::span<const Label> labels, Label n_labels) {
  return sum_into_bins(comm, values, n_labels, [&](std::size_t i) { return labels[i]; });
}

double sum_all(const Comm& comm, std::span<const double> values) {
  return sum_into_bins(comm, values, 1, [](std::size_t) { return 0; })[0];
}

std::vector<Index> count_by_label(const Comm& comm, std::span<const Label> labels, Label n_labels) {
  std::vector<Index> counts(n_labels, 0);
  for (const Label label : labels) ++counts[label];
  comm.allreduce(counts);
  return counts;
}

}  // namespace rowflock
