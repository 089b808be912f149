#pragma once

#include "k_means/seeding/seeding.hpp"
#include "k_means/solvers/iterate.hpp"
#include "rowflock/kmeans.hpp"

namespace rowflock::k_means {

/// The stages of one start, in order. The Plan decides which of them it takes. Each begins at the
/// centres that the one before has left.
enum class Stage : std::int32_t {
  /// k-means++, and for a large k, top-down splits after it.
  seed,
  /// Split and merge, where the seeds are ours. With many centres, rounds of Hartigan's method,
  /// here on a sample and in `solve` on all rows.
  refine_seeds,
  /// Split and merge, with gradient descent in place of Lloyd's method.
  refine_descent,
  solve,
  /// The user's own start may be better than a sample can improve on, so it is solved first. Then
  /// come split and merge and a second solve, and the better fit is kept. With many centres, only
  /// `tol = 0` takes the second solve, which is Lloyd's.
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
  Iterate iterate;
  Trials trials;
  /// The trials of the refinements that are finished.
  Index refinements = 0;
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
