#include "neighbors/copies.hpp"

#include "comm/halo.hpp"
#include "core/rows.hpp"
#include "graph/components.hpp"
#include "points/copies.hpp"

namespace rowflock::neighbors {
namespace {

/// Copies harm the graph if they fill half of a list, or if this share of the points has one.
constexpr double crowding_share = 0.25;

/// For each original among the halo's rows, the lowest `count` rows with that point, and then −1.
Matrix<Index> lowest_copies(const Halo& halo, const Buffer<Index>& firsts, Index count) {
  struct Copy {
    Index first;
    Index row;
  };
  IndexMap seen;
  std::vector<Index> sent;
  Buffer<Copy> copies;
  for (Index i = 0; i < halo.n_own(); ++i) {
    const Local group = seen.number(firsts[i]);
    sent.resize(seen.keys().size(), 0);
    if (sent[group]++ < count) copies.push_back({firsts[i], halo.global(i)});
  }
  Matrix<Index> groups(halo.n_local(), count, -1);
  for (const auto [first, row] :
       route(halo.comm(), copies, [&](Copy copy) { return halo.layout().owner(copy.first); })) {
    const auto group = groups.row(first - halo.mine().begin);
    if (group.back() < 0) *std::ranges::find(group, -1) = row;
  }
  halo.update(groups.values.data(), count);
  return groups;
}

}  // namespace

bool copies_crowd(const Comm& comm, const Buffer<Index>& firsts, Index count) {
  const Partition layout = comm.partition(std::ssize(firsts));
  if (comm.sum(std::ssize(originals(comm, firsts))) == layout.total()) return false;
  Buffer<Local> unused;
  Index with_copy = 0;
  bool half_full = false;
  for (const Index size : reduce_at_roots(Halo(comm, layout, {}, unused), firsts,
                                          Buffer<Index>(firsts.size(), 1), std::plus())) {
    with_copy += size > 1 ? size : 0;
    half_full = half_full || size - 1 > count / 2;
  }
  with_copy = comm.sum(with_copy);
  return comm.any(half_full) || ratio(with_copy, layout.total()) > crowding_share;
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
  return take_rows(lists, source);
}

Matrix<Neighbor> with_copies(const Comm& comm, const Buffer<Index>& firsts,
                             const Matrix<Neighbor>& different, Index count) {
  Buffer<Index> references = rows_of(different).values;
  references.insert(references.end(), firsts.begin(), firsts.end());
  Buffer<Local> local;
  const Halo halo(comm, comm.partition(different.rows), references, local);
  const Matrix<Index> groups = lowest_copies(halo, firsts, count + 1);
  Matrix<Neighbor> lists(different.rows, count, Neighbor{});
  for (Index i = 0; i < lists.rows; ++i) {
    const auto offer_group = [&](Local group, double square) {
      for (const Index row : groups.row(group)) {
        if (row >= 0 && row != halo.global(i)) offer(lists.row(i), {square, row});
      }
    };
    offer_group(local[std::ssize(different.values) + i], 0);
    for (Index j = 0; j < different.cols; ++j)
      offer_group(local[i * different.cols + j], different(i, j).square);
  }
  return lists;
}

void link_copies(const Comm& comm, const Buffer<Index>& firsts, Matrix<Neighbor>& lists) {
  const Index first_row = comm.sum_before(lists.rows);
  for (Index i = 0; i < lists.rows; ++i) {
    if (firsts[i] != first_row + i) lists.row(i).back() = {0, firsts[i]};
  }
}

}  // namespace rowflock::neighbors
