#pragma once

#include "io/arrays/array.hpp"

namespace rowflock::io {

/// An array as rows: its first axis by the others, or with `transpose`, the others by the first.
/// The array must outlive the result.
RowReader flatten(const Array& array, bool transpose);

}  // namespace rowflock::io
