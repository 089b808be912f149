#pragma once

#include <functional>

#include "io/parquet/file.hpp"

namespace rowflock::io::parquet {

class Batches;

/// Reads one column, a page at a time. It is quick to go on from where it stopped, and passes over
/// other pages without unpacking them. Everything throws InputError, and nothing is collective.
class Cursor {
 public:
  Cursor(const File& file, Index column);
  Cursor(Cursor&&) noexcept;
  ~Cursor();

  /// The values in a row: 1, or those of the first list that has any. 0 if none has.
  Index width();

  /// Puts each row's numbers, as `element`, `stride` bytes after the last row's. A null becomes
  /// NaN, or without `allows_nulls` is an error.
  void read_numbers(Range rows, Element element, bool allows_nulls, std::byte* out, Index stride);
  /// Integers and times as numbers, where an Index holds them, and all else as text. Nulls are an
  /// error, unless there is `on_null`, which is told the row. It then has −1 or no text.
  RowIds read_ids(Range rows, const std::function<void(Index)>& on_null = {});

  /// The same for the rows' own IDs. A null that is allowed becomes −1 or empty text.
  RowIds read_row_ids(Range rows, bool allows_nulls);

  /// Frees the pages.
  void rest();

 private:
  /// Where the next value goes, and what it is to be.
  struct Destination {
    Element element;
    bool allows_nulls;
    std::byte* place;
    Index step;
  };

  void seek(Index row);
  /// Whether this row group has any more.
  bool has_levels();
  /// Takes so many levels of the batch, and puts their values somewhere.
  void take(Index count, Destination* to);
  /// Takes the next list, and puts up to `most` of its values. Returns its length; 0 for a null.
  Index take_list(Index most, Destination* to);
  void put_gap(Destination& to) const;
  const Column& column() const { return file_.columns()[column_]; }

  const File& file_;
  Index column_;
  std::optional<Index> width_;
  std::unique_ptr<Batches> batches_;
  Index row_ = -1;
  Index group_end_ = -1;
  /// Within the batch.
  Index level_ = 0;
  Index value_ = 0;
};

}  // namespace rowflock::io::parquet
