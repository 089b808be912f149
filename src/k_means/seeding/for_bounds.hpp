#pragma once

#include "core/random.hpp"
#include "k_means/assignment/transport.hpp"
#include "k_means/rows/dataset.hpp"

namespace rowflock::k_means {

/// As many centres again, but where size bounds will need them: a cluster that is too large is
/// split, and small ones are dropped to make up for it. Collective.
Centers fit_to_bounds(const Dataset& data, const Fit& fit, SizeBounds bounds, Random random);

}  // namespace rowflock::k_means
