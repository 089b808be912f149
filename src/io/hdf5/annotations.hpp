#pragma once

#include "io/hdf5/library.hpp"
#include "io/readers.hpp"

// What names the rows and columns of an array: AnnData's obs and var, or a dataset of IDs. Nothing
// here is collective.

namespace rowflock::io::hdf5 {

/// What a reader of the array must know of them.
struct Labelling {
  std::vector<std::string> column_names;
  /// For each row.
  double id_bytes = 0;
};

/// A column of integers or strings, which may be categorical or have gaps, as AnnData stores it.
class Column {
 public:
  /// `name` is for messages. Throws InputError if it is no such thing.
  Column(Handle object, std::string name);

  Index size() const { return size_; }
  /// Throws InputError for a gap.
  RowIds ids(Range rows) const;
  /// Gaps are `null_label`.
  Buffer<Index> labels(Range rows) const;

 private:
  /// The values, and for each, whether it is missing.
  std::pair<RowIds, std::vector<bool>> read(Range rows) const;

  std::string name_;
  Handle values_;
  Handle categories_;
  Handle mask_;
  Index size_ = 0;
};

/// The names along the two axes of an array in an AnnData file, where it has any.
struct AxisNames {
  std::optional<Column> rows;
  std::optional<Column> columns;
};
AxisNames axis_names(hid_t file, const std::string& path, const std::string& array);

}  // namespace rowflock::io::hdf5
