#include "graph/affinity.hpp"

#include <cmath>

#include "comm/halo.hpp"
#include "comm/sums.hpp"
#include "graph/assemble.hpp"

namespace rowflock {
namespace {

/// Keeps a far neighbour's edge from underflowing, which would disconnect the graph.
constexpr double least_weight = 1e-6;

/// Each point's distance to its seventh neighbour, or for `gaussian` the mean of those.
Buffer<double> scales(const Comm& comm, const Matrix<kernels::Neighbor>& nearest,
                      Affinity affinity) {
  Buffer<double> own(nearest.rows);
  for (Index i = 0; i < nearest.rows; ++i) {
    own[i] = std::sqrt(nearest(i, std::min<Index>(6, nearest.cols - 1)).square);
  }
  const double mean = sum_all(comm, own) / static_cast<double>(comm.sum(nearest.rows));
  for (double& scale : own) {
    // A point among its own duplicates has no scale to offer.
    if (affinity == Affinity::gaussian || scale == 0) scale = mean > 0 ? mean : 1;
  }
  return own;
}

}  // namespace

Graph weigh_neighbors(const Comm& comm, const Matrix<kernels::Neighbor>& nearest,
                      Affinity affinity) {
  Buffer<Index> rows(nearest.values.size());
  std::ranges::transform(nearest.values, rows.begin(), &kernels::Neighbor::row);
  Buffer<Local> targets;
  const Halo halo(comm, comm.partition(nearest.rows), rows, targets);
  const Buffer<double> scale = halo.extended(scales(comm, nearest, affinity));

  Buffer<Edge> edges;
  comm.agree([&] {
    edges.reserve(2 * rows.size());
    for (Index i = 0, e = 0; i < nearest.rows; ++i) {
      for (const kernels::Neighbor& neighbor : nearest.row(i)) {
        const double exponent = -2 * neighbor.square / (scale[i] * scale[targets[e++]]);
        const double weight =
            affinity == Affinity::binary ? 1 : std::max(std::exp(exponent), least_weight);
        edges.push_back({halo.global(i), neighbor.row, weight});
      }
    }
    mirror(edges);
  });
  return compress(comm, halo.layout(), std::move(edges), Repeats::largest);
}

}  // namespace rowflock
