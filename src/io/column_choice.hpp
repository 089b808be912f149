#pragma once

#include "io/readers.hpp"

namespace rowflock::io {

/// The columns to read, of a file with these `names` (or none) that itself suggests `by_default`;
/// there, no features stand for all columns. Throws InputError. Not collective.
ColumnChoice choose_columns(const Source& source, std::span<const std::string> names,
                            const ColumnChoice& by_default);

/// The same, where all are features by default.
ColumnChoice choose_columns(const Source& source, std::span<const std::string> names, Index width);

}  // namespace rowflock::io
