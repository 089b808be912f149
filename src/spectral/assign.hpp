#pragma once

#include "graph/local_graph.hpp"
#include "rowflock/spectral.hpp"

namespace rowflock {

/// k clusters from the rows of `vectors`. One candidate is k-means on the first k columns. Where
/// clusters are long, those columns bend along them instead of parting them, so another candidate
/// over-clusters all columns and merges down. It wins if its normalized cut is far smaller.
/// Collective.
Buffer<Label> assign_clusters(const LocalGraph& graph, const Matrix<double>& vectors, Label k,
                              const SpectralOptions& options, double regularization);

/// Renumbers the clusters in order of their first vertex. Collective.
void number_by_first_vertex(const LocalGraph& graph, Buffer<Label>& labels, Label k);

}  // namespace rowflock
