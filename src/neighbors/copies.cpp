#include "neighbors/copies.hpp"

#include "comm/halo.hpp"
#include "core/rows.hpp"

namespace rowflock::neighbors {

Buffer<Index> first_copies(const Comm& comm, const Matrix<Neighbor>& nearest) {
  Buffer<Index> firsts = kernels::rows_from(comm.sum_before(nearest.rows), nearest.rows);
  for (Index i = 0; i < nearest.rows; ++i) {
    // Ties go to the lowest row.
    if (nearest(i, 0).square == 0) firsts[i] = std::min(firsts[i], nearest(i, 0).row);
  }
  return firsts;
}

bool copies_crowd(const Comm& comm, const Matrix<Neighbor>& nearest) {
  Index with_copy = 0;
  bool half_full = false;
  for (Index i = 0; i < nearest.rows; ++i) {
    with_copy += nearest(i, 0).square == 0 ? 1 : 0;
    half_full = half_full || nearest(i, nearest.cols / 2).square == 0;
  }
  return comm.any(half_full) || 4 * comm.sum(with_copy) > comm.sum(nearest.rows);
}

Matrix<Neighbor> nearest_different(const Comm& comm, PointsView points, const Buffer<Index>& firsts,
                                   const std::function<Matrix<Neighbor>(PointsView)>& search) {
  const Partition layout = comm.partition(points.rows);
  const Index first_row = layout.of(comm.rank()).begin;
  std::vector<Local> kept;
  Buffer<Index> kept_rows;
  for (Local i = 0; i < points.rows; ++i) {
    if (firsts[i] != first_row + i) continue;
    kept.push_back(i);
    kept_rows.push_back(firsts[i]);
  }
  const Partition kept_layout = comm.partition(std::ssize(kept));
  if (kept_layout.total() < 2)
    refuse("a graph needs at least 2 different points, and all are the same");

  const Matrix<Neighbor> found = search(take_rows(points, kept));
  Buffer<Index> rows(found.values.size());
  std::ranges::transform(found.values, rows.begin(), &Neighbor::row);
  rows = fetch(comm, kept_layout, kept_rows.data(), rows);

  Buffer<Local> source;
  const Halo halo(comm, layout, firsts, source);
  Matrix<Neighbor> lists(halo.n_local(), found.cols);
  for (Index e = 0; e < std::ssize(rows); ++e)
    lists(kept[e / found.cols], e % found.cols) = {found.values[e].square, rows[e]};
  halo.update(lists.values.data(), lists.cols);
  lists = take_rows(lists, source);
  link_copies(comm, firsts, lists);
  return lists;
}

void link_copies(const Comm& comm, const Buffer<Index>& firsts, Matrix<Neighbor>& lists) {
  const Index first_row = comm.sum_before(lists.rows);
  for (Index i = 0; i < lists.rows; ++i) {
    if (firsts[i] != first_row + i) lists.row(i).back() = {0, firsts[i]};
  }
}

}  // namespace rowflock::neighbors
