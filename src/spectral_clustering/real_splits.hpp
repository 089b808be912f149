#pragma once

#include "rowflock/spectral.hpp"
#include "spectral_clustering/periphery.hpp"

namespace rowflock::spectral_clustering {

/// How many splits between k clusters are not real, and give way in turn to the
/// `candidates`. A split is real if cutting between two clusters is clearly cheaper than cutting
/// through the middle of either, in the same direction among the eigenvectors. Collective.
Label count_displaced_splits(const LocalGraph& graph, Matrix<double> vectors, Laplacian laplacian,
                             const Buffer<Label>& labels, Label k,
                             std::span<const RareGroup> candidates);

}  // namespace rowflock::spectral_clustering
