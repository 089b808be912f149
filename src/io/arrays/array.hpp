#pragma once

#include <functional>

#include "io/readers.hpp"
#include "points/stored_rows.hpp"

// What the binary formats for dense points have in common.

namespace rowflock::io {

/// The element that holds a plain number of NumPy's `kind` (f, i, u or b) exactly, or else float64.
Element element_for(char kind, Index item_bytes);

/// What Storage::plain makes of an element.
constexpr Element widened(Element element) {
  return element == Element::float64 ? element : Element::float32;
}

/// Consecutive rows, as they come from a reader.
struct RowReader {
  RowShape shape;
  /// Puts rows into `out`. They are asked for in order.
  std::function<void(Range rows, std::byte* out)> read;
  /// Reads are cheapest if they end at multiples of this many rows.
  Index grain = 1;
  /// If set, rows can be read again as cheaply as from a scratch file.
  std::function<DensePointer(Range rows)> stream{};
  /// As in Extent.
  double bytes_besides = 0;
  double buffers = 0;
};

/// Throws InputError if the file has no columns, or too many.
void check_columns(const Source& source, Index count);

/// Makes this rank's share of the rows the data of `input`: in memory, left in their file, or in a
/// scratch file. Not collective.
void load_share(const Source& source, const RowReader& reader, Input& input);

/// One range for each axis of an array.
using Box = std::vector<Range>;

/// An array of any axes. Its first gives the rows, and the others are flattened.
struct Array {
  /// As it is stored, with the last axis varying fastest.
  std::vector<Index> shape;
  Element element = Element::float32;
  /// Puts a box into `out`, with the last axis varying fastest.
  std::function<void(const Box&, std::byte* out)> read{};
  /// Whether its owner sees the axes in reverse, as Fortran and MATLAB do.
  bool is_reversed = false;
  /// Of the pieces that are unpacked whole, if there are any.
  std::vector<Index> chunk{};
  /// If it lies in a file just as it would in memory: so many rows along the first axis.
  std::function<DensePointer(Range rows)> stream{};
  /// Whether a NaN may stand for a value that the file marks as missing.
  bool marks_gaps = false;
  std::vector<std::string> column_names{};
  double id_bytes = 0;
};

/// Checks the shape, and reads this rank's share of the chosen columns. Collective.
Input read_array(const Source& source, const Array& array);

/// Array::stream for one that starts at `offset` of this file.
std::function<DensePointer(Range)> stream_from(const std::string& path, Index offset,
                                               const Array& array);

}  // namespace rowflock::io
