#pragma once

#include <string>

#include "core/job.hpp"
#include "core/random.hpp"
#include "eigen/multigrid.hpp"
#include "eigen/problem.hpp"

namespace rowflock::eigen {

/// One eigenpair, by SLEPc's Krylov-Schur in Morgan and Scott's preconditioned Lanczos method. For
/// a Ritz value ρ, a run seeks the lowest eigenvector of the ShiftedOperator. That has a Rayleigh
/// quotient below ρ, from which the next run starts.
///
/// The result is as that of lobpcg(). The first spare guards against a lower eigenvalue: it has a
/// start of its own, and runs until it is clear that it stays above. `reports` are options that
/// make SLEPc print.
JobPointer<Eigenpairs> fiedler(const Problem& problem, Multigrid& multigrid, Iterate& state,
                               Index spares, Random random,
                               const std::vector<std::string>& reports);

}  // namespace rowflock::eigen
