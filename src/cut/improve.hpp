#pragma once

#include "cut/small_graph.hpp"

// Ways to split a small graph in two, and to improve a split. None makes its Quality worse.

namespace rowflock::cut {

/// Fiduccia-Mattheyses passes: move the best vertex again and again, also uphill, and keep the
/// best state passed.
Quality move_vertices(const SmallGraph& graph, Sides& sides, Limits limits);

/// A minimum cut between a band's two terminals. While that is unbalanced, the light side's
/// terminal takes over more of the band, as in FlowCutter (Hamann and Strasser). Returns whether
/// the split improved.
bool cut_band(const SmallGraph& band, Sides& sides, Limits limits);

/// A spectral split of a random coarsening of the graph, refined on the way back.
Sides split(const SmallGraph& graph, Limits limits, Random random);

}  // namespace rowflock::cut
