#pragma once

#include "kmeans/cluster_sums.hpp"

namespace rowflock::clustering {

struct Stop {
  int max_iter;
  /// The least ‖ΔC‖² to go on with, as a fraction of the columns' mean variance.
  double tol;
  /// Whether this is the main loop of a fit, which reports its progress.
  bool is_main = false;
  Journal* journal = nullptr;
};

/// Alternates C steps with `assign`, a Z step that brings `sums` up to date and returns whether a
/// row moved. The result has its centres, and how the iteration went. Collective.
Fit alternate(const Dataset& data, Centers centers, ClusterSums& sums, Stop stop,
              const std::function<bool(Centers&)>& assign);

/// Alternating least squares from `centers`. However it stops, each label is its row's nearest
/// returned centre, and no cluster is empty unless there are fewer distinct rows than centres.
/// Collective.
Fit lloyd(const Dataset& data, Centers centers, Stop stop);

/// The same guarantees for another solver's centres, which stay put unless they attract no row.
Fit conclude(const Dataset& data, Centers centers);

}  // namespace rowflock::clustering
