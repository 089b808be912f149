#pragma once

#include "kmeans/dataset.hpp"

namespace rowflock::clustering {

struct Stop {
  int max_iter;
  /// The least ‖ΔC‖² to go on with, as a fraction of the columns' mean variance.
  double tol;
  /// Whether this is the main loop of a fit, which reports its progress.
  bool is_main = false;
};

/// Alternating least squares from `centers`. However it stops, each label is its row's nearest
/// returned centre, and no cluster is empty unless there are fewer distinct rows than centres.
/// Collective.
Fit lloyd(const Dataset& data, Centers centers, Stop stop);

/// The same guarantees for another solver's centres, which stay put unless they attract no row.
Fit conclude(const Dataset& data, Centers centers);

}  // namespace rowflock::clustering
