#pragma once

#include "spectral/embed.hpp"

// Bisecting a graph of several components. Everything is collective.

namespace rowflock {

/// From the null vectors of two sides, the one combination that is orthogonal to the null vector
/// of the whole graph.
Matrix<double> contrast(const LocalGraph& graph, const Matrix<double>& sides, Laplacian laplacian);

/// Vectors along which a disconnected graph can be halved: the eigenvectors of the heaviest
/// component on the heavier of the two `sides`, with all other components beyond their ends.
Embedding unfold(const LocalGraph& graph, const Components& components, const Buffer<Label>& sides,
                 const Buffer<double>& weights, const EmbedRequest& request, Stopwatch& watch);

}  // namespace rowflock
