#pragma once

#include "embedding/job.hpp"
#include "k_means/job.hpp"
#include "spectral_clustering/coordinates.hpp"
#include "spectral_clustering/quotient_graph.hpp"

namespace rowflock::spectral_clustering {

/// k clusters from the rows of the eigenvectors. Collective.
///
/// The usual answer is k-means on diffusion coordinates (Coifman and Lafon). Where clusters are
/// long, or differ much in size, k-means cuts through them, so a second answer merges many small
/// groups by their normalized cut. That is taken only if its cut is far lighter.
JobPointer<Buffer<Label>> assign_clusters(const LocalGraph& graph,
                                          const embedding::Embedding& embedding, Label k,
                                          const SpectralOptions& options, k_means::State& state);

/// That second answer, which keeps every real split, however small a side is. It has k groups, or
/// fewer if the rows are too alike.
QuotientGraph merge_fine_groups(const LocalGraph& graph, const embedding::Embedding& embedding,
                                Label k, const SpectralOptions& options);

}  // namespace rowflock::spectral_clustering
