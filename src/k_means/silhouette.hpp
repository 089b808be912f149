#pragma once

#include "core/random.hpp"
#include "k_means/rows/dataset.hpp"

namespace rowflock::k_means {

/// The mean silhouette among up to `sample_size` rows, whatever their weights. Spherical data use
/// the cosine distance. Collective.
double silhouette(const Dataset& data, std::span<const Label> labels, Label k, Index sample_size,
                  Random random);

}  // namespace rowflock::k_means
