#pragma once

#include "comm/sharers.hpp"
#include "k_means/rows/rows.hpp"

// The centres as the kernels want them, made and held together by the ranks of a node. Collective.

namespace rowflock::k_means {

kernels::GridRows shared_on_grid(const Comm& comm, const Centers& centers,
                                 const kernels::Grid& grid);
kernels::GridRows shared_on_grid(const Sharers& sharers, const Centers& centers,
                                 const kernels::Grid& grid);

kernels::Panel shared_panel(const Comm& comm, const kernels::GridRows& centers,
                            std::span<const Local> order);

}  // namespace rowflock::k_means
