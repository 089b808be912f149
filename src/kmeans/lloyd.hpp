#pragma once

#include "kmeans/dataset.hpp"

namespace rowflock::clustering {

struct Stop {
  int max_iter;
  /// The least ‖ΔC‖² to go on with, as a fraction of the columns' mean variance.
  double tol;
};

/// Alternating least squares from `centers`. However it stops, each label is its row's nearest
/// returned centre, and no cluster is empty unless there are fewer distinct rows than centres.
/// Collective.
Fit lloyd(const Dataset& data, Centers centers, Stop stop);

}  // namespace rowflock::clustering
