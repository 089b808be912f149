#pragma once

#include "k_means/assignment/transport.hpp"
#include "k_means/solvers/iterate.hpp"

namespace rowflock::k_means {

/// Alternating least squares (Lloyd). However it stops, no cluster is empty unless there are fewer
/// distinct rows than centres, and each label is its row's nearest returned centre. With `bounds`,
/// every cluster's size is within them instead (Bradley, Bennett and Demiriz).
JobPointer<Fit> lloyd(const Dataset& data, Iterate& iterate, Stop stop,
                      std::optional<SizeBounds> bounds = {});

/// The same guarantees for another solver's centres, which stay put unless they attract no row.
Fit conclude(const Dataset& data, Iterate last, std::optional<std::span<const Label>> guesses = {});

}  // namespace rowflock::k_means
