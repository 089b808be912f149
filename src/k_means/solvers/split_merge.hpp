#pragma once

#include "core/random.hpp"
#include "k_means/solvers/iterate.hpp"

namespace rowflock::k_means {

struct Effort {
  /// The most that a sample has.
  Index rows_per_center;
  /// What lets the centres settle.
  std::function<JobPointer<Fit>(const Dataset&, Iterate&, Stop)> solver;
  /// Whether small data without clear clusters get many more trials.
  bool may_be_thorough = false;
  /// A trial that lowers the inertia by less than this fraction does not pay.
  double worthwhile_gain = 5e-4;
};

/// Relocates badly placed centres until that stops paying, after Fritzke's "breathing k-means".
/// Each trial splits the costliest clusters, lets the centres settle, merges as many of the
/// cheapest pairs, and is kept if the inertia fell. A centre that is not merged away keeps its
/// number. The k centres start in `iterate`, and only the centres of the result hold for all rows.
/// Its loss curve is that of the start.
///
/// Large data are refined on a sample, drawn by `guide` (which
/// may be empty): where the centres belong shows in that as well as in all rows.
JobPointer<Fit> split_and_merge(const Dataset& data, Index k, Iterate& iterate, Trials& trials,
                                const Fit& guide, Effort effort, Stop stop, Random random);

}  // namespace rowflock::k_means
