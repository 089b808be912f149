#pragma once

#include "io/parquet/file.hpp"

namespace rowflock::io::parquet {

/// One column of one row group, as the library decodes it. Each value or null has a definition
/// level, and in a list a repetition level, which is 0 where a row starts.
class Batches {
 public:
  /// It leaves out whole pages of up to `skipped` levels, and next() lowers that by what it left
  /// out.
  static std::unique_ptr<Batches> open(const File& file, int group, Index column, Index skipped);
  virtual ~Batches() = default;

  /// Returns false at the end.
  virtual bool next() = 0;
  /// Puts some values of the batch `step` bytes apart.
  virtual void put(Range values, Element element, std::byte* out, Index step) const = 0;
  virtual Index integer(Index value) const = 0;
  virtual std::string text(Index value) const = 0;

  bool has_nulls() const { return n_values < n_levels; }

  Index n_levels = 0;
  Index n_values = 0;
  Buffer<std::int16_t> definitions;
  Buffer<std::int16_t> repetitions;
  /// The definition level of a value, and the least of an item in a list.
  std::int16_t defined = 0;
  std::int16_t in_list = 0;
  Index to_skip = 0;
};

/// The levels that a column has in a row group.
Index count_levels(const File& file, int group, Index column);

}  // namespace rowflock::io::parquet
