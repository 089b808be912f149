#pragma once

#include "graph/local_graph.hpp"

// Work on the labels of vertices, in which −1 stands for none. Everything is collective, and gives
// the same on any number of ranks.

namespace rowflock::spectral_clustering {

/// Renumbers the k clusters in order of their first vertex.
void number_by_first_vertex(const LocalGraph& graph, Buffer<Label>& labels, Label k);

/// Gives each vertex without a label that of the vertices it hangs from, or if there are none, that
/// of the largest cluster.
void spread_labels(const LocalGraph& graph, Buffer<Label>& labels, Label k);

/// This rank's part of `shares[c]` rows of each cluster c (or all), spread evenly over its members.
std::vector<Local> sample_clusters(const Comm& comm, std::span<const Label> labels,
                                   std::span<const Index> shares);

}  // namespace rowflock::spectral_clustering
