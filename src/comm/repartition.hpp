#pragma once

#include "comm/exchange.hpp"
#include "core/rows.hpp"

// Rows that keep their order, and change the ranks that hold them.

namespace rowflock {

/// An even layout for rows of which this rank has `count`, or their own if moving would not pay.
inline Partition evened(const Comm& comm, Index count) {
  Partition present = comm.partition(count);
  constexpr Index tolerated_percent = 105;
  const bool nearly_even =
      100 * comm.max(count) <= tolerated_percent * ceil_div(present.total(), comm.size());
  return nearly_even ? std::move(present) : Partition::even(present.total(), comm.size());
}

/// Moves rows of `width` elements, keeping their global order, so that they lie as `target`
/// says. Collective.
template <class T>
Buffer<T> repartition(const Comm& comm, Buffer<T> rows, Index width, const Partition& target) {
  const Index count = std::ssize(rows) / width;
  const Index first = comm.sum_before(count);
  std::vector<Index> counts(comm.size());
  for (int rank = 0; rank < comm.size(); ++rank) {
    counts[rank] = std::max<Index>(0, overlap(target.of(rank), {first, first + count}).size());
  }
  if (!comm.any(counts[comm.rank()] != count)) return rows;
  return Exchange(comm, counts).deliver(rows.data(), width);
}

/// The same in place, for one value or one matrix row each.
template <class T>
void move_rows(const Comm& comm, Buffer<T>& values, const Partition& target) {
  values = repartition(comm, std::move(values), 1, target);
}

template <class T>
void move_rows(const Comm& comm, Matrix<T>& matrix, const Partition& target) {
  if (matrix.cols == 0) return;
  matrix =
      Matrix<T>::of(repartition(comm, std::move(matrix.values), matrix.cols, target), matrix.cols);
}

/// The same for rows of different lengths, whose elements lie one after another in `values`.
/// `lengths` must already lie as the target says.
template <class T>
Buffer<T> repartition(const Comm& comm, Buffer<T> values, std::span<const Index> lengths) {
  const Index wanted = std::accumulate(lengths.begin(), lengths.end(), Index{0});
  return repartition(comm, std::move(values), 1, comm.partition(wanted));
}

inline SparsePoints repartition(const Comm& comm, SparsePoints rows, const Partition& target) {
  const Buffer<Index> lengths = repartition(comm, row_lengths(rows.offsets), 1, target);
  return {row_offsets(lengths), repartition(comm, std::move(rows.columns), lengths),
          repartition(comm, std::move(rows.values), lengths), rows.dim};
}

/// Every rank's rows in rank order. Collective; for bounded things only.
template <class T>
Matrix<T> concatenate_rows(const Comm& comm, const Matrix<T>& mine) {
  return Matrix<T>::of(comm.concatenate(mine.values), mine.cols);
}

inline SparsePoints concatenate_rows(const Comm& comm, const SparsePoints& mine) {
  return {row_offsets(comm.concatenate(row_lengths(mine.offsets))), comm.concatenate(mine.columns),
          comm.concatenate(mine.values), mine.dim};
}

inline Points concatenate_rows(const Comm& comm, PointsView mine) {
  const auto gather = [&]<class T>(const T* values) -> Points {
    Matrix<T> own(mine.rows, mine.dim);
    std::copy_n(values, own.values.size(), own.values.data());
    return concatenate_rows(comm, own);
  };
  return std::visit(gather, mine.data);
}

}  // namespace rowflock
