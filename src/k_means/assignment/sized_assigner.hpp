#pragma once

#include "k_means/assignment/transport.hpp"
#include "k_means/rows/dataset.hpp"

namespace rowflock::k_means {

/// The Z step under size bounds. Each row takes the centre that is cheapest once each cluster's
/// price is added. The rows that would lose least by moving are then gathered, a bounded number at
/// a time, and transport() moves enough of them to meet the bounds exactly; that also updates
/// `prices` for the next time. Among many centres a row chooses from the nearest few and its
/// `previous` cluster, which is updated likewise, and may be empty at first.
std::unique_ptr<Assigner> sized_assigner(const Dataset& data, SizeBounds bounds,
                                         std::vector<double>& prices, Buffer<Label>& previous);

}  // namespace rowflock::k_means
