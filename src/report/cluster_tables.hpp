#pragma once

#include "report/explanation.hpp"

// An explanation in HTML. Each is empty if there is nothing to show.

namespace rowflock::report {

/// A row for each listed cluster: its size, spread, traits and examples.
std::string cluster_table(const Explanation& explanation, std::span<const Index> sizes);

/// The listed clusters' centres, coloured by how far they lie from the mean of all rows.
std::string heat_map(const Explanation& explanation);

}  // namespace rowflock::report
