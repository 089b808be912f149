#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "rowflock/buffer.hpp"

// Rows that need not be float32 or float64, nor in memory. k-means asks a source for a few rows at
// a time, and gives the bits that the same values would give in memory. Nothing here is collective.

namespace rowflock {

struct SparsePoints;

/// How a value is stored. All but float64 count as the float32 that holds them exactly.
enum class Element { float32, float64, float16, bfloat16, int8, uint8, int16, uint16 };

constexpr Index size_of(Element element) {
  if (element == Element::float64) return 8;
  if (element == Element::float32) return 4;
  return element == Element::int8 || element == Element::uint8 ? 1 : 2;
}

/// One rank's rows of X. Its functions may throw Error, which the job then throws on every rank.
class RowSource {
 public:
  RowSource(Index n_rows, Index n_cols) : rows_(n_rows), dim_(n_cols) {}
  RowSource(const RowSource&) = delete;
  RowSource& operator=(const RowSource&) = delete;
  virtual ~RowSource() = default;

  Index rows() const { return rows_; }
  Index dim() const { return dim_; }

  /// Follows each read. Throws InputError if the rows are no longer what they were.
  virtual void verify() const {}
  /// Whether reads go to a file.
  virtual bool is_streamed() const { return false; }
  /// How many rows have come from it so far.
  virtual Index rows_streamed() const { return 0; }

 private:
  Index rows_;
  Index dim_;
};

class DenseSource : public RowSource {
 public:
  DenseSource(Index n_rows, Index n_cols, Element type)
      : RowSource(n_rows, n_cols), element_(type) {}

  Element element() const { return element_; }
  Index row_bytes() const { return dim() * size_of(element_); }

  /// Puts consecutive rows into `out`, row-major.
  virtual void read(Index first, Index count, std::byte* out) const = 0;
  /// The same for listed rows, which mostly ascend. By default, it reads each run of them.
  virtual void take(std::span<const std::int32_t> list, std::byte* out) const;
  /// All rows, if they lie together in memory.
  virtual const std::byte* held() const { return nullptr; }

 private:
  Element element_;
};

class SparseSource : public RowSource {
 public:
  using RowSource::RowSource;

  /// The entries of consecutive rows, or a little more.
  virtual Index entries(Index first, Index count) const = 0;
  /// Appends consecutive rows to `out`.
  virtual void read(Index first, Index count, SparsePoints& out) const = 0;
};

/// The caller's row-major array, which must outlive the source.
std::shared_ptr<const DenseSource> borrow_rows(const void* values, Index n_rows, Index n_cols,
                                               Element element);

}  // namespace rowflock
