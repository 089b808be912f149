#pragma once

#include "core/random.hpp"
#include "k_means/solvers/iterate.hpp"

namespace rowflock::k_means {

/// The centres that k-means++ is to draw, before top-down splits make k of them.
Index first_level(Index k, Index dim);

/// Multiplies the centres of `iterate` until there are k. At each level they settle briefly on a
/// sample, and each cluster is split by its cost. The last level settles only where no rounds of
/// Hartigan's method will follow. Its result has only centres.
JobPointer<Fit> split_top_down(const Dataset& data, Index k, Iterate& iterate, Random random);

}  // namespace rowflock::k_means
