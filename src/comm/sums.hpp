#pragma once

#include <span>
#include <vector>

#include "comm/comm.hpp"
#include "core/fixed_point.hpp"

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

}  // namespace rowflock
