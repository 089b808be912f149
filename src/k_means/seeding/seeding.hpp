#pragma once

#include "core/job.hpp"
#include "core/random.hpp"
#include "k_means/rows/dataset.hpp"

// Both seedings are collective, and take a number of rounds that does not depend on k. They may
// repeat a centre, which lloyd() then relocates.

namespace rowflock::k_means {

struct SeedingState {
  /// The rows of the sample that are centres so far, and each row's squared distance to those.
  std::vector<Local> chosen;
  Buffer<double> squares;
  /// How many random numbers are used up.
  Index draws = 0;
};

/// Greedy k-means++ (Arthur and Vassilvitskii) on a weighted sample. Its result has only centres.
/// If a first sample is not to be trusted, its fit of all rows goes into `rough`, which is empty
/// before, and guides a second sample.
JobPointer<Fit> seed_plus_plus(const Dataset& data, Index k, SeedingState& state, Fit& rough,
                               Random random);

/// The rows of that sample, and the most candidates that it weighs at once. Every rank holds both.
Index pool_size(Index k, Index row_bytes);
Index most_candidates(Index k);

/// k different rows, drawn by weight.
Centers seed_randomly(const Dataset& data, Index k, Random random);

}  // namespace rowflock::k_means
