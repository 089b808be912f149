#include "neighbors/copies.hpp"

#include "comm/halo.hpp"
#include "core/rows.hpp"

namespace rowflock::neighbors {
namespace {

/// Copies harm the graph if they fill half of a list, or if this share of the points has one.
constexpr double crowding_share = 0.25;

}  // namespace

Buffer<Index> first_copies(const Comm& comm, const Matrix<Neighbor>& nearest) {
  Buffer<Index> firsts = kernels::rows_from(comm.sum_before(nearest.rows), nearest.rows);
  for (Index i = 0; i < nearest.rows; ++i) {
    // QuotientGraph go to the lowest row.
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
  with_copy = comm.sum(with_copy);
  return comm.any(half_full) || ratio(with_copy, comm.sum(nearest.rows)) > crowding_share;
}

std::vector<Local> originals(const Comm& comm, const Buffer<Index>& firsts) {
  const Index first_row = comm.sum_before(std::ssize(firsts));
  std::vector<Local> kept;
  for (Local i = 0; i < std::ssize(firsts); ++i) {
    if (firsts[i] == first_row + i) kept.push_back(i);
  }
  if (comm.sum(std::ssize(kept)) < 2)
    refuse("a graph needs at least 2 different points, and all are the same");
  return kept;
}

Matrix<Neighbor> share_with_copies(const Comm& comm, const Buffer<Index>& firsts,
                                   const Matrix<Neighbor>& found) {
  const std::vector<Local> kept = originals(comm, firsts);
  const Buffer<Index> rows =
      fetch(comm, comm.partition(found.rows), take_rows(firsts.data(), 1, kept).values.data(),
            rows_of(found).values);
  Buffer<Local> source;
  const Halo halo(comm, comm.partition(std::ssize(firsts)), firsts, source);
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
