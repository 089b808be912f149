#pragma once

#include "core/random.hpp"
#include "k_means/assignment/transport.hpp"
#include "k_means/solvers/iterate.hpp"

namespace rowflock::k_means {

/// Makes the solver for a start of this number. `iterate` is empty unless the start is under way.
using StartSolver = std::function<JobPointer<Fit>(const Dataset& sample, Index start)>;

/// Runs `count` solvers on a sample in turn. The result is the fit with the least inertia, without
/// its rows.
JobPointer<Fit> best_start(Dataset sample, Index count, Iterate& iterate, Trials& trials,
                           StartSolver solver);

/// That for Lloyd's method under size bounds: from the centres of `iterate`, and from random rows.
JobPointer<Fit> try_bounded_starts(const Dataset& data, Index k, Iterate& iterate, Trials& trials,
                                   SizeBounds bounds, Stop stop, Random random);

}  // namespace rowflock::k_means
