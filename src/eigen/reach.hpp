#pragma once

#include "eigen/level.hpp"

namespace rowflock::eigen {

/// For each own vertex, about how many edges a lazy random walk from it has spread over after
/// 2·`steps` steps; 0 if it has none. That is small on a path, and in a group that is hard to
/// leave.
///
/// It is the inverse of the walk's return probability, which random probes estimate for all
/// vertices at once (Bekas, Kokiopoulou and Saad's estimator of a diagonal). Collective.
Buffer<double> walk_reach(const Level& level, int steps);

}  // namespace rowflock::eigen
