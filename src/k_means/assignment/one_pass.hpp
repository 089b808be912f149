#pragma once

#include "k_means/rows/dataset.hpp"

namespace rowflock::k_means {

/// Gives each dense row its nearest centre, the lowest of equals, in the pass that checks its
/// values. It screens all centres, and keeps nothing for another pass. The fit has no masses.
/// Collective.
Fit label_in_one_pass(const Comm& comm, DataView points, Metric metric, Centers centers,
                      bool with_costs);

}  // namespace rowflock::k_means
