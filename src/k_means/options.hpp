#pragma once

#include "k_means/assignment/transport.hpp"
#include "k_means/rows/dataset.hpp"
#include "rowflock/kmeans.hpp"

// Checks of the caller's options against the data. Each is collective, and throws InputError.

namespace rowflock::k_means {

void check_options(const Dataset& data, const KMeansOptions& options, std::optional<Label> most_k);

/// Unset if the options ask for none.
std::optional<SizeBounds> checked_bounds(const Dataset& data, const KMeansOptions& options);

void check_centers(const Dataset& data, const Centers& centers);

}  // namespace rowflock::k_means
