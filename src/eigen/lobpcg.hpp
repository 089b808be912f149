#pragma once

#include "core/job.hpp"
#include "core/random.hpp"
#include "eigen/multigrid.hpp"
#include "eigen/problem.hpp"

namespace rowflock::eigen {

/// Many eigenpairs, by the locally optimal block preconditioned conjugate gradient method
/// (Knyazev). The preconditioner is a Chebyshev polynomial where one of modest degree can part them
/// from the rest of the spectrum, and else the multigrid cycle.
///
/// The result is the whole block, without the known pairs. It has at least `spares` rough pairs
/// beyond those wanted, and `state.converged` tells whether those meet the tolerance.
JobPointer<Eigenpairs> lobpcg(const Problem& problem, Multigrid& multigrid, Iterate& state,
                              Index spares, Random random);

}  // namespace rowflock::eigen
