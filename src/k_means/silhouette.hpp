#pragma once

#include "core/random.hpp"
#include "k_means/rows/dataset.hpp"

namespace rowflock::k_means {

/// The mean silhouette among up to `sample_size` rows, whatever their weights. Spherical data use
/// the cosine distance. Collective.
double silhouette(const Dataset& data, std::span<const Label> labels, Label k, Index sample_size,
                  Random random);

/// A sample that gives the silhouette to about two digits, and still shows every cluster.
constexpr Index rows_for_silhouette(Index k) {
  return std::max<Index>(5000, 8 * k);
}

}  // namespace rowflock::k_means
