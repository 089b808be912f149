#pragma once

#include "core/random.hpp"
#include "k_means/assignment/transport.hpp"
#include "k_means/solvers/iterate.hpp"

namespace rowflock::k_means {

/// Runs Lloyd's method under size bounds on a sample: from the centres of `iterate`, and from
/// random rows. The result is the fit with the least inertia, without its rows.
JobPointer<Fit> try_bounded_starts(const Dataset& data, Index k, Iterate& iterate, Trials& trials,
                                   SizeBounds bounds, Stop stop, Random random);

}  // namespace rowflock::k_means
