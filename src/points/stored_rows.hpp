#pragma once

#include "comm/comm.hpp"
#include "core/bytes.hpp"
#include "rowflock/points.hpp"

// Where rows lie: in memory, or in a file.

namespace rowflock {

using DensePointer = std::shared_ptr<const DenseSource>;
using SparsePointer = std::shared_ptr<const SparseSource>;

struct RowShape {
  Index rows;
  Index dim;
  Element element;

  Index row_bytes() const { return dim * size_of(element); }
};

/// The first borrows, and the second owns.
DensePointer borrow_rows(PointsView points);
DensePointer as_source(Points points);
SparsePointer as_source(SparsePoints points);

/// Row-major rows from `offset` on.
DensePointer rows_in(std::shared_ptr<const Bytes> bytes, Index offset, RowShape shape);

/// Takes dense rows in order, into memory or to the end of a scratch file.
class DenseWriter {
 public:
  /// Without `scratch`, the rows are held.
  DenseWriter(RowShape shape, std::shared_ptr<Scratch> scratch);

  /// Room for the next rows, which must be filled before the next call.
  std::byte* next(Index count);

  /// Whether the rows are floats or doubles in memory.
  bool holds_points() const { return !scratch_ && size_of(shape_.element) >= Index{sizeof(float)}; }
  Points points() && { return std::move(points_); }
  DensePointer source() &&;

 private:
  void flush();

  RowShape shape_;
  std::shared_ptr<Scratch> scratch_;
  Index start_ = 0;
  Index done_ = 0;
  Points points_;
  Buffer<std::byte> bytes_;
};

/// Takes sparse rows in order, to the end of a scratch file. Their offsets stay in memory.
class SparseSpool {
 public:
  SparseSpool(Index dim, std::shared_ptr<Scratch> scratch);

  void append(SparseView rows);
  SparsePointer source() &&;

 private:
  Index dim_;
  std::shared_ptr<Scratch> scratch_;
  Index start_;
  Buffer<Index> offsets_{0};
};

/// Gives `to` the rows `wanted`, in global numbers, of all ranks' rows, in bounded pieces.
/// Collective.
void copy_rows(const Comm& comm, const DenseSource& mine, Range wanted, DenseWriter& to);

}  // namespace rowflock
