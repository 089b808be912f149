#pragma once

#include "cut/small_graph.hpp"

// Ways to improve a split of a small graph. None makes its Quality worse, and each side may weigh
// up to `limit`.

namespace rowflock::cut {

/// Fiduccia-Mattheyses passes: move the best vertex again and again, also uphill, and keep the
/// best state passed.
Quality move_vertices(const SmallGraph& graph, Sides& sides, double limit);

/// A minimum cut within a band around the boundary that holds, on each side, the share `reach` of
/// all weight beyond what may cross. While that cut is unbalanced, the light side's terminal takes
/// over more of the band. Returns whether the split improved.
bool cut_band(const SmallGraph& graph, Sides& sides, double limit, double reach);

/// Coarsens without crossing the cut, and moves vertices on each level on the way back.
Quality cycle(const SmallGraph& graph, Sides& sides, double limit, Random random);

/// Splits along `key` on a random coarsening of the graph, and refines on the way back.
Sides split_along(const SmallGraph& graph, const Buffer<double>& key, double limit, Random random);

}  // namespace rowflock::cut
