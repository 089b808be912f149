#pragma once

#include <functional>

#include "io/readers.hpp"

// What the binary formats for dense points have in common.

namespace rowflock::io {

/// Types that float32 holds exactly are read as that, and the others as float64.
constexpr bool fits_float(bool is_real, Index item_bytes) {
  return item_bytes <= (is_real ? 4 : 2);
}

struct ArrayLayout {
  std::vector<Index> shape;
  bool as_float = false;
  /// Reads are cheapest if they end at multiples of this many rows.
  Index grain = 1;
  /// Whether a NaN may stand for a value that the file marks as missing.
  bool marks_gaps = false;

  Index cols() const { return shape.size() == 2 ? shape[1] : 1; }
};

using ArrayDestination = std::variant<float*, double*>;

/// Checks the shape, and reads this rank's share of the chosen columns. `read_rows` puts whole rows
/// into its destination, whose type is as `layout.as_float` says. Collective.
Input read_array(const Source& source, const ArrayLayout& layout,
                 const std::function<void(Range, ArrayDestination)>& read_rows);

}  // namespace rowflock::io
