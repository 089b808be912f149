#pragma once

#include "core/random.hpp"
#include "eigen/multigrid.hpp"
#include "eigen/problem.hpp"

namespace rowflock::eigen {

struct WarmStart {
  /// The wanted pairs, without the known ones.
  Eigenpairs pairs;
  /// The guard vectors, which approximate the next eigenvectors.
  Matrix<double> guards;
  bool converged = false;
  /// Products of B with one vector. Each is preceded by about one of the preconditioner.
  Index applications = 0;
};

/// Preconditioned block iteration (LOBPCG) from random vectors, with guard vectors beyond those
/// wanted, so that neither a repeated eigenvalue nor a localized one is missed. Collective.
WarmStart warm_start(const Problem& problem, Multigrid& preconditioner, Index least_guards,
                     Random random);

}  // namespace rowflock::eigen
