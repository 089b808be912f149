#include "neighbors/truth.hpp"

#include "comm/repartition.hpp"
#include "points/survey.hpp"

namespace rowflock::neighbors {

Truth::Truth(const Comm& comm, NamedPoints all, const kernels::Grid& grid, Index queries,
             Index count, Random random) {
  const std::vector<Local> drawn = stratified_rows(comm, all.points.rows, queries, random);
  points = concatenate_rows(comm, PointsView(take_rows(all.points, drawn)));
  rows = comm.concatenate(take_rows(all.rows.data(), 1, drawn).values);
  comm.agree([&] { nearest = kernels::nearest_among({points, rows}, all, grid, count); });
  // Merges the ranks' lists by agreeing on one place at a time.
  const Matrix<Neighbor> mine = nearest;
  std::vector<Index> next(mine.rows, 0);
  for (Index place = 0; place < count; ++place) {
    std::vector<double> squares(mine.rows);
    std::vector<Index> holders(mine.rows);
    for (Index i = 0; i < mine.rows; ++i) squares[i] = mine(i, next[i]).square;
    comm.allreduce(squares, MPI_MIN);
    for (Index i = 0; i < mine.rows; ++i)
      holders[i] = squares[i] == mine(i, next[i]).square ? mine(i, next[i]).row : Neighbor().row;
    comm.allreduce(holders, MPI_MIN);
    for (Index i = 0; i < mine.rows; ++i) {
      nearest(i, place) = {squares[i], holders[i]};
      next[i] += holders[i] == mine(i, next[i]).row ? 1 : 0;
    }
  }
}

double Truth::recall(const Comm& comm, const Matrix<Neighbor>& found) const {
  const Range mine = comm.partition(found.rows).of(comm.rank());
  Index hits = 0;
  for (Index i = 1; i < nearest.rows; i += 2) {
    if (!mine.contains(rows[i])) continue;
    for (const Neighbor& neighbor : found.row(rows[i] - mine.begin))
      hits += neighbor.square <= nearest.row(i).back().square ? 1 : 0;
  }
  return ratio(comm.sum(hits), nearest.rows / 2 * found.cols);
}

}  // namespace rowflock::neighbors
