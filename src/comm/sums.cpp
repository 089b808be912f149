#include "comm/sums.hpp"

#include <array>
#include <limits>

#include "rowflock/points.hpp"

namespace rowflock {
namespace {

FixedPoint format_for(const Comm& comm, std::span<const double> values) {
  double largest = 0;
#pragma omp simd reduction(max : largest)
  for (std::size_t i = 0; i < values.size(); ++i) {
    largest = largest > std::abs(values[i]) ? largest : std::abs(values[i]);
  }
  largest = comm.max(largest);
  return {{largest, largest * 0x1p-80}, comm.sum(std::ssize(values))};
}

}  // namespace

DynamicRange combine(const Comm& comm, DynamicRange mine) {
  std::array extremes{mine.largest, -mine.finest};
  comm.allreduce(extremes, MPI_MAX);
  return {extremes[0], -extremes[1]};
}

std::vector<double> sum_by_label(const Comm& comm, std::span<const double> values,
                                 std::span<const Label> labels, Label n_labels) {
  return sum_by_label(
      comm, format_for(comm, values), [&](Index i) { return values[i]; },
      labels.first(values.size()), n_labels);
}

double sum_all(const Comm& comm, std::span<const double> values) {
  const FixedPoint format = format_for(comm, values);
  // Many partial sums side by side vectorise; being exact, they add up to the same.
  constexpr Index strands = 64;
  Matrix<double> partial(format.limbs(), strands, 0.0);
  for (Index first = 0; first < std::ssize(values); first += strands) {
    std::array<double, strands> rest{};
    std::copy_n(&values[first], std::min(strands, std::ssize(values) - first), rest.begin());
    format.add_each(rest, partial.values.data());
  }
  std::vector<double> limbs(format.limbs(), 0.0);
  for (Index i = 0; i < std::ssize(partial.values); ++i) limbs[i / strands] += partial.values[i];
  comm.allreduce(limbs);
  return format.value(limbs.data());
}

double weighted_median(const Comm& comm, std::span<const double> values,
                       std::span<const double> weights) {
  // The leading bits of positive numbers are bins of about 4% in width, in ascending order.
  constexpr unsigned dropped_bits = 48;
  Buffer<Label> bins(values.size());
  Label lowest = std::numeric_limits<Label>::max();
  Label highest = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    bins[i] =
        values[i] > 0 ? static_cast<Label>(std::bit_cast<Index>(values[i]) >> dropped_bits) : 0;
    if (bins[i] > 0) lowest = std::min(lowest, bins[i]);
    highest = std::max(highest, bins[i]);
  }
  const Label zeros = comm.min(lowest) - 1;
  highest = comm.max(highest);
  if (highest == 0) return 0;
  for (Label& bin : bins) bin = std::max(bin - zeros, 0);
  std::vector<double> below = sum_by_label(comm, weights, bins, highest - zeros + 1);
  below[0] = 0;
  std::partial_sum(below.begin(), below.end(), below.begin());
  const Index bin = zeros + (std::ranges::lower_bound(below, below.back() / 2) - below.begin());
  return std::bit_cast<double>(bin << dropped_bits);
}

std::vector<Index> count_by_label(const Comm& comm, std::span<const Label> labels, Label n_labels) {
  std::vector<Index> counts(n_labels, 0);
  for (const Label label : labels) {
    if (label >= 0) ++counts[label];
  }
  comm.allreduce(counts);
  return counts;
}

std::vector<Index> totals_and_starts(const Comm& comm, std::vector<Index>& counts) {
  std::vector<Index> totals = counts;
  comm.allreduce(totals);
  comm.sum_before(std::span(counts));
  return totals;
}

}  // namespace rowflock
