#pragma once

#include <functional>

#include "comm/comm.hpp"
#include "rowflock/points.hpp"

namespace rowflock {

/// The ranks that hold one copy of an array between them. For a large array they are those of a
/// node. For a small one, or where the system forbids sharing, each rank is alone.
///
/// Unlike an MPI window, such an array is a plain Buffer, which any rank may free by itself, and
/// takes no room in /dev/shm. Everything after deal() is collective.
class Sharers {
 public:
  Sharers(const Comm& comm, Index bytes);
  Sharers(const Comm& comm, const Matrix<double>& like)
      : Sharers(comm, std::ssize(as_bytes(std::span(like.values)))) {}

  /// The items that this rank is to write.
  Range part(Index count) const { return even_share(count, rank_, size_); }

  /// Calls `visit(i)` for those of the numbers that fall to this rank.
  template <class Visit>
  void deal(std::span<const Label> numbers, Visit visit) const {
    for (Index i = 0; i < std::ssize(numbers); ++i) {
      if (numbers[i] % size_ == rank_) visit(i);
    }
  }

  /// Makes a buffer, whose values are not yet set, the same memory on all of them.
  template <class T>
  void share(Buffer<T>& values) const {
    if (size_ > 1) map(pages_of(values), {});
  }

  /// Waits until all have written, or read, and then sees what they wrote.
  void sync() const;
  /// The same, and gives the largest of their values.
  float max(float value) const;

  /// A matrix of which `fill` writes this rank's part. After that it is a value like any other: a
  /// rank that writes to it gets pages of its own.
  template <class T, class Fill>
  Matrix<T> build(Index rows, Index cols, Fill fill) const {
    Matrix<T> matrix(rows, cols);
    size_ > 1 ? map(pages_of(matrix.values), [&] { fill(matrix); }) : fill(matrix);
    return matrix;
  }

  /// The same for a matrix that has its values, of which `change` alters this rank's part.
  void rewrite(Matrix<double>& matrix, const std::function<void(Matrix<double>&)>& change) const;

  /// The matrix in memory that all of them write to.
  Matrix<double> writable(Matrix<double> matrix) const;
  /// Makes such a matrix a value again.
  void seal(Matrix<double>& matrix) const {
    rewrite(matrix, [](Matrix<double>& /*next*/) {});
  }

 private:
  void copy_together(const Matrix<double>& from, Matrix<double>& to) const;

  template <class T>
  static std::span<std::byte> pages_of(Buffer<T>& values) {
    values.reserve(detail::huge_page / sizeof(T) + 1);
    return as_writable_bytes(std::span(values));
  }

  void map(std::span<std::byte> pages, const std::function<void()>& fill_once) const;

  const Comm* comm_;
  int rank_ = 0;
  int size_ = 1;
};

/// A matrix that is the same on every rank, and held once by its sharers. `fill_row(i, row)` sets
/// each row on one of them. Collective.
template <class FillRow>
Matrix<double> shared_matrix(const Comm& comm, Index rows, Index cols, FillRow fill_row) {
  const Sharers sharers(comm, rows * cols * Index{sizeof(double)});
  return sharers.build<double>(rows, cols, [&](Matrix<double>& matrix) {
    const Range part = sharers.part(rows);
    for (Index i = part.begin; i < part.end; ++i) fill_row(i, matrix.row(i));
  });
}

/// Such a matrix, of which all ranks together find a few rows at a time.
Matrix<double> shared_by_pieces(const Comm& comm, Index rows, Index cols,
                                const std::function<Buffer<double>(Range)>& find_rows);

/// Such a copy of a matrix that is the same on every rank.
Matrix<double> shared_copy(const Comm& comm, const Matrix<double>& matrix);
Matrix<double> shared_copy(const Comm& comm, const Matrix<double>& matrix,
                           std::span<const Local> rows);

/// Such a matrix of every rank's rows, in rank order.
Matrix<double> shared_rows(const Comm& comm, PointsView mine);

}  // namespace rowflock
