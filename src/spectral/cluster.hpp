#pragma once

#include "graph/components.hpp"
#include "rowflock/spectral.hpp"

namespace rowflock {

/// Clusters a graph by its first eigenvectors (Ng, Jordan and Weiss). If its periphery takes one of
/// the vectors or clusters, its core is clustered instead. Fills in the labels, the embedding, the
/// spectrum and the strays. Collective.
SpectralResult cluster(LocalGraph& graph, const Components& components,
                       const SpectralOptions& options, Stopwatch& watch);

}  // namespace rowflock
