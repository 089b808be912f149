#pragma once

#include "core/random.hpp"
#include "k_means/solvers/iterate.hpp"

// Gradient descent on C and Z together, with deterministic annealing (Rose): the descent is on
// F − T·entropy(Z), with T falling, so that rows are shared at first and centres can slide past
// each other.

namespace rowflock::k_means {

/// The unit of T. For random centres, it is about the temperature at which the first two clusters
/// part. Collective.
double temperature_scale(const Dataset& data, const Centers& centers);

/// The best of several descents from random starts, on a sample.
JobPointer<Fit> try_descents(const Dataset& data, Index k, Iterate& iterate, Trials& trials,
                             double scale, Stop stop, Random random);

/// Descends on all rows, from the centres of `iterate` and a random Z.
JobPointer<Fit> gradient_descent(const Dataset& data, Iterate& iterate, double scale, Stop stop,
                                 Random random);

}  // namespace rowflock::k_means
