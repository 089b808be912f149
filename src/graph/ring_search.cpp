#include "graph/ring_search.hpp"

#include <optional>

#include "comm/exchange.hpp"
#include "core/rows.hpp"
#include "points/intake.hpp"

namespace rowflock {

Matrix<kernels::Neighbor> ring_search(const Comm& comm, PointsView points, Index n_neighbors) {
  const Partition layout = comm.partition(points.rows);
  const Index first = layout.of(comm.rank()).begin;
  const kernels::Grid grid = survey(comm, points).grid;
  std::optional<kernels::NeighborSearch> search;
  comm.agree([&] {
    search.emplace(points, first, grid, n_neighbors);
    search->scan(points, first);
  });

  constexpr Index piece_values = Index{8} << 20;
  const Index pieces = ceil_div(comm.max(points.rows) * points.dim, piece_values);
  for (int step = 1; step < comm.size(); ++step) {
    const int to = (comm.rank() + step) % comm.size();
    const Range from = layout.of((comm.rank() + comm.size() - step) % comm.size());
    for (Index piece = 0; piece < pieces; ++piece) {
      const PointsView mine = slice(points, even_share(points.rows, piece, pieces));
      std::vector<Index> counts(comm.size(), 0);
      counts[to] = mine.rows;
      const Exchange exchange(comm, counts);
      const auto pass = [&]<class T>(const T* rows) {
        Matrix<T> theirs(exchange.n_received(), points.dim);
        exchange.send(rows, theirs.values.data(), points.dim);
        search->scan(theirs, from.begin + even_share(from.size(), piece, pieces).begin);
      };
      std::visit(pass, mine.data);
    }
  }
  return search->nearest();
}

}  // namespace rowflock
