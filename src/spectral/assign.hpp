#pragma once

#include "spectral/embed.hpp"

namespace rowflock {

/// Eigenvectors beyond the first k that assign_clusters() makes use of.
constexpr Index spare_vectors = 3;

/// k clusters from the rows of the eigenvectors. Collective.
///
/// The usual answer is k-means on diffusion coordinates (Coifman and Lafon). Where clusters are
/// long, or differ much in size, k-means cuts through them, so a second answer merges many small
/// groups by their normalized cut. That is taken only if its cut is far lighter.
Buffer<Label> assign_clusters(const LocalGraph& graph, const Embedding& embedding, Label k,
                              const SpectralOptions& options);

}  // namespace rowflock
