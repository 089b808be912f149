#pragma once

#include "core/job.hpp"
#include "k_means/rows/dataset.hpp"

namespace rowflock::k_means {

struct Stop {
  int max_iter;
  /// The least ‖ΔC‖² to go on with, as a fraction of the columns' mean variance.
  double tol;
  /// The least part of the loss that an iteration must gain.
  double least_gain = 0;
};

/// Where a solver stands between two steps. Labels and sums follow exactly from the centres.
struct Iterate {
  Centers centers;
  /// Lloyd's method under size bounds: what is added to each cluster's
  /// squared distances to steer its size (a dual variable).
  std::vector<double> prices{};
  int iterations = 0;
  std::vector<double> loss_curve{};
  /// The tolerance, in the units of ‖ΔC‖².
  double shift_tolerance = 0;
  /// Mini-batches: the weight that each centre has had lately.
  std::vector<double> recent_masses{};
  /// Gradient descent: the last step of C, the relaxed Zᵀ, and whether the tolerance is met.
  Centers velocity{};
  Memberships memberships{};
  bool converged = false;
  /// Where the Z step looks at some centres only: the last assignment.
  Buffer<Label> labels{};
};

/// Where a search stands that runs a solver again and again, and keeps the best fit.
struct Trials {
  Index count = 0;
  Fit best;
  /// Split and merge: how many centres the next trial moves, whether it searches thoroughly, and up
  /// to which trial it will.
  Index centers_to_move = 0;
  bool is_thorough = false;
  Index patience = 0;
};

}  // namespace rowflock::k_means
