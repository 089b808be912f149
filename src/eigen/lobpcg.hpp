#pragma once

#include "core/job.hpp"
#include "core/random.hpp"
#include "eigen/multigrid.hpp"
#include "eigen/problem.hpp"

namespace rowflock::eigen {

/// The locally optimal block preconditioned conjugate gradient method (Knyazev). Its block has at
/// least `least_guards` vectors beyond those wanted, so that neither a repeated eigenvalue nor a
/// localized one is missed. The result holds the block, without the known pairs, in ascending
/// order.
///
/// Before the first step, `state` may hold any vectors that are a good start. The preconditioner
/// makes the rest from random ones.
JobPointer<Eigenpairs> lobpcg(const Problem& problem, Multigrid& preconditioner, Iterate& state,
                              Index least_guards, Random random);

}  // namespace rowflock::eigen
