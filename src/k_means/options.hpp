#pragma once

#include "k_means/assignment/transport.hpp"
#include "k_means/rows/dataset.hpp"
#include "rowflock/kmeans.hpp"

// Checks of the caller's options against the data. Each is collective, and throws InputError.

namespace rowflock::k_means {

/// There are fewer distinct points than clusters.
class TooFewPoints : public InputError {
 public:
  TooFewPoints(Index k, Index count, bool are_weighted = false);

  Label distinct;
};

void check_options(const Dataset& data, const KMeansOptions& options, std::optional<Label> most_k);

/// Unset if the options ask for none.
std::optional<SizeBounds> checked_bounds(const Dataset& data, const KMeansOptions& options);

void check_centers(const Centers& centers, Index dim);

void check_nearest(Label n_nearest, Index k);

/// A copy of the caller's centres, of unit length if the data are spherical. Those that have it
/// keep their bits, so that a fit's own centres give its own labels.
Centers usable_centers(const Comm& comm, const Centers& given, Metric metric);

}  // namespace rowflock::k_means
