#include "comm/exchange.hpp"
#include "core/rows.hpp"
#include "neighbors/search.hpp"
#include "points/intake.hpp"

namespace rowflock::neighbors {

Matrix<Neighbor> ring_search(const Comm& comm, NamedPoints mine, Index count) {
  const PointsView points = mine.points;
  const kernels::Grid grid = survey(comm, points).grid;
  Matrix<Neighbor> nearest(points.rows, count, Neighbor{});
  kernels::NeighborSearch search(mine, grid, nearest);

  constexpr Index piece_values = Index{8} << 20;
  const Index pieces = ceil_div(comm.max(points.rows) * points.dim, piece_values);
  for (int step = 0; step < comm.size(); ++step) {
    for (Index piece = 0; piece < pieces; ++piece) {
      comm.report({"finding neighbours", ratio(step * pieces + piece, comm.size() * pieces)});
      const Range sent = even_share(points.rows, piece, pieces);
      std::vector<Index> counts(comm.size(), 0);
      counts[(comm.rank() + step) % comm.size()] = sent.size();
      const Exchange exchange(comm, counts);
      Buffer<Index> rows(exchange.n_received());
      exchange.send(mine.rows.data() + sent.begin, rows.data());
      const auto pass = [&]<class T>(const T* values) {
        Matrix<T> theirs(exchange.n_received(), points.dim);
        exchange.send(values, theirs.values.data(), points.dim);
        search.scan(kernels::Candidates({theirs, rows}, grid));
      };
      std::visit(pass, slice(points, sent).data);
    }
  }
  return nearest;
}

}  // namespace rowflock::neighbors
