#pragma once

#include <string>

#include "core/random.hpp"
#include "eigen/problem.hpp"

namespace rowflock::eigen {

struct Request {
  /// Eigenpairs wanted, the known ones included.
  Index count;
  Tolerance tolerance;
  Random random;
  std::vector<std::string> petsc_arguments;
};

struct Solution {
  Eigenpairs pairs;
  /// As SLEPc names it.
  std::string solver;
  Index applications = 0;
};

/// The smallest eigenpairs of A by SLEPc's Krylov-Schur, with the `known` ones deflated.
/// Collective. Throws ConvergenceError on every rank if its bounded work does not find them.
Solution krylov_schur(const Operator& a, const Eigenpairs& known, const Request& request);

}  // namespace rowflock::eigen
