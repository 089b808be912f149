#pragma once

#include <string>

#include "core/random.hpp"
#include "eigen/warm_start.hpp"

namespace rowflock::eigen {

struct Solution {
  Eigenpairs pairs;
  /// As SLEPc names it.
  std::string solver;
  /// Products of A with a vector.
  Index applications = 0;
};

/// The problem's eigenpairs by SLEPc's Krylov-Schur, with the known ones deflated. It runs from
/// each vector of `start` in turn, or without one from random vectors. Collective. Throws
/// ConvergenceError on every rank if its bounded work does not find them.
Solution krylov_schur(const Problem& problem, const WarmStart* start, Random random,
                      const std::vector<std::string>& petsc_arguments);

}  // namespace rowflock::eigen
