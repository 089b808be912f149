#pragma once

#include "core/random.hpp"
#include "k_means/assignment/transport.hpp"
#include "k_means/rows/dataset.hpp"

namespace rowflock::k_means {

/// What will settle the new centres. Hartigan's method and size bounds fill a small cluster by
/// themselves.
enum class Next { lloyd, other };

/// The centres of `left`, followed by each cluster's share of new ones.
Centers with_splits(const Dataset& data, const Fit& fit, Buffer<Label> left,
                    std::span<const double> costs, std::span<const Index> shares, Next next,
                    Random random);

/// The fit's centres, followed by `count` new ones within its costliest clusters; or by none, if
/// all rows sit on their centres. Collective.
Centers split_costliest(const Dataset& data, const Fit& fit, Index count, Next next, Random random);

/// Of `count` centres, those that are not `holes`. The last ones take the places of those, and the
/// others keep theirs.
Buffer<Label> fill_holes(Index count, std::vector<Index> holes);

}  // namespace rowflock::k_means
