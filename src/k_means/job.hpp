#pragma once

#include "k_means/seeding/seeding.hpp"
#include "k_means/solvers/iterate.hpp"
#include "rowflock/kmeans.hpp"

namespace rowflock::k_means {

/// The stages of one start, in order. The options decide which of them it takes. Each begins at the
/// centres that the one before has left.
enum class Stage : std::int32_t {
  seed,
  /// Split and merge, where the seeds are ours.
  refine_seeds,
  try_descents,
  solve,
  /// The user's own start may be better than a sample can improve on, so it is solved first. Then
  /// come split and merge and a second solve, and the better fit is kept.
  refine_fit,
  solve_again,
  /// These follow if the fit breaks the size bounds.
  try_bounded_starts,
  solve_bounded,
  done,
};

/// One of the `n_init` starts.
struct Start {
  Stage stage = Stage::seed;
  SeedingState seeding;
  /// The first centres, from which gradient descent takes its unit of temperature.
  Centers seeds;
  Iterate iterate;
  Trials trials;
  /// The latest fit of this start, which also guides the drawing of samples.
  Fit fit;
};

struct State {
  Start start;
  /// The starts that are finished for this k, and the best of their fits.
  int starts = 0;
  Fit best;
  /// For a range of k: those that are finished, and the fit with the highest silhouette.
  std::vector<KMeansChoice::Trial> scores;
  Fit chosen;
};

/// The best of `options.n_init` starts. With `most_k`, that for each k from `options.n_clusters` up
/// to it, and of those the one with the highest silhouette. Throws InputError for bad options.
JobPointer<Fit> fit(const Dataset& data, const KMeansOptions& options, State& state,
                    std::optional<Label> most_k = {});

}  // namespace rowflock::k_means
