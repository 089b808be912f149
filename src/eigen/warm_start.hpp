#pragma once

#include "core/random.hpp"
#include "eigen/multigrid.hpp"
#include "eigen/problem.hpp"

namespace rowflock::eigen {

struct WarmStart {
  /// The wanted pairs, without the known ones.
  Eigenpairs pairs;
  /// The guard vectors, which approximate the next eigenvectors.
  Eigenpairs guards;
  bool converged = false;
  /// Products of B with one vector. Each is preceded by about one of the preconditioner.
  Index applications = 0;
};

/// The block iteration between two steps.
struct Iterate {
  int steps = 0;
  std::vector<double> values;
  std::vector<double> residuals;
  /// The vectors, and then their last changes.
  Matrix<double> vectors;
};

/// Called after each step, with a function that copies the state out.
using AfterStep = std::function<void(const std::function<Iterate()>&)>;

/// Preconditioned block iteration (LOBPCG) from `earlier`, or from random vectors if that has no
/// steps, with guard vectors beyond those wanted, so that neither a repeated eigenvalue nor a
/// localized one is missed. Collective.
WarmStart warm_start(const Problem& problem, Multigrid& preconditioner, Index least_guards,
                     Random random, Iterate earlier, const AfterStep& after_step);

}  // namespace rowflock::eigen
