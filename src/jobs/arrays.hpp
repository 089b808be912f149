#pragma once

#include "bisection/job.hpp"
#include "jobs/archive.hpp"
#include "neighbors/job.hpp"
#include "spectral_clustering/job.hpp"

// The named arrays of which each job's state consists. Their names and meanings are the checkpoint
// format: see docs/checkpoints.md.

namespace rowflock::jobs {

void list_arrays(Archive& archive, k_means::State& state);
void list_arrays(Archive& archive, neighbors::State& state);
void list_arrays(Archive& archive, bisection::State& state);
void list_arrays(Archive& archive, cut::State& state);
void list_arrays(Archive& archive, spectral_clustering::State& state);

}  // namespace rowflock::jobs
