#pragma once

#include "core/random.hpp"
#include "k_means/solvers/iterate.hpp"

namespace rowflock::k_means {

/// Gradient descent on C and Z together, with deterministic annealing (Rose): the descent is on
/// F − T·entropy(Z), with T falling, so that rows are shared at first and centres can slide past
/// each other. It starts from the centres of `iterate` and a random Z. Z has entries for a row's
/// few nearest centres, which are listed afresh every few steps.
JobPointer<Fit> gradient_descent(const Dataset& data, Iterate& iterate, Stop stop, Random random);

/// Zᵀ with all its k columns.
Matrix<float> dense_memberships(const Memberships& z, Index k);

}  // namespace rowflock::k_means
