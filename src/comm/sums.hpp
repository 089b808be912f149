#pragma once

#include <span>
#include <vector>

#include "comm/comm.hpp"
#include "core/fixed_point.hpp"
#include "rowflock/points.hpp"

namespace rowflock {

// All of these are collective, and give the same bits however the rows lie on the ranks.

/// That of all ranks' numbers.
DynamicRange combine(const Comm& comm, DynamicRange mine);

/// Sums `values` by label, to within 2⁻⁸⁰ of the largest for each.
std::vector<double> sum_by_label(const Comm& comm, std::span<const double> values,
                                 std::span<const Label> labels, Label n_labels);

double sum_all(const Comm& comm, std::span<const double> values);

/// The value below which half of the weight lies, to within 4%, or 0. Values of 0 do not count.
double weighted_median(const Comm& comm, std::span<const double> values,
                       std::span<const double> weights);

/// Negative labels are left out.
std::vector<Index> count_by_label(const Comm& comm, std::span<const Label> labels, Label n_labels);

/// Returns the totals of all ranks' counts, and leaves those of the earlier ranks in their place.
std::vector<Index> totals_and_starts(const Comm& comm, std::vector<Index>& counts);

/// sum_by_label() of each `value_of(row)`, in a format that holds the sums.
template <class ValueOf>
std::vector<double> sum_by_label(const Comm& comm, const FixedPoint& format, ValueOf value_of,
                                 std::span<const Label> labels, Index n_labels) {
  Matrix<double> limbs(n_labels, format.limbs(), 0.0);
  for (Index row = 0; row < std::ssize(labels); ++row)
    format.add(value_of(row), &limbs(labels[row], 0));
  comm.allreduce(limbs.values);
  std::vector<double> sums(n_labels);
  for (Index label = 0; label < n_labels; ++label) sums[label] = format.value(&limbs(label, 0));
  return sums;
}

}  // namespace rowflock
