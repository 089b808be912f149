#pragma once

#include "cli/run.hpp"
#include "rowflock/spectral.hpp"

// The eigensolver's options, and its part of the summary.

namespace rowflock::cli {

void declare_eigen_options(Options& options, Laplacian& laplacian, EigenOptions& eigen);

void describe(const GraphFacts& graph, const Spectrum& spectrum, Run& run);

}  // namespace rowflock::cli
