#pragma once

#include <string>

#include "core/job.hpp"
#include "core/random.hpp"
#include "eigen/problem.hpp"

namespace rowflock::eigen {

struct Solution {
  Eigenpairs pairs;
  /// As SLEPc names it.
  std::string solver;
};

/// The problem's eigenpairs by SLEPc's Krylov-Schur (Stewart), with the known ones deflated. It
/// runs from each vector of `state` in turn, or without any from random ones. Throws
/// ConvergenceError on every rank if its bounded work does not find them.
JobPointer<Solution> krylov_schur(const Problem& problem, Iterate& state, Random random,
                                  const std::vector<std::string>& petsc_arguments);

}  // namespace rowflock::eigen
