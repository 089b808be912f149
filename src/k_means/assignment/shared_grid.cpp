#include "k_means/assignment/shared_grid.hpp"

#include "core/rows.hpp"

namespace rowflock::k_means {

kernels::GridRows shared_on_grid(const Comm& comm, const Centers& centers,
                                 const kernels::Grid& grid) {
  return shared_on_grid(Sharers(comm, std::ssize(centers.values) * (grid.has_bytes ? 1 : 2)),
                        centers, grid);
}

kernels::GridRows shared_on_grid(const Sharers& sharers, const Centers& centers,
                                 const kernels::Grid& grid) {
  kernels::GridRows rows(centers.rows, grid);
  sharers.share(rows.coordinates);
  sharers.share(rows.half_norms);
  sharers.share(rows.clipped);
  const Range part = sharers.part(centers.rows);
  rows.put(slice(centers, part), grid, part.begin);
  rows.rounding = sharers.max(rows.rounding);
  return rows;
}

kernels::Panel shared_panel(const Comm& comm, const kernels::GridRows& centers,
                            std::span<const Local> order) {
  kernels::Panel panel(centers, std::ssize(order));
  const Sharers sharers(comm, std::ssize(as_bytes(std::span(panel.coordinates))));
  sharers.share(panel.coordinates);
  sharers.share(panel.half_norms);
  panel.put(centers, order, sharers.part(panel.blocks()));
  sharers.sync();
  return panel;
}

}  // namespace rowflock::k_means
