#pragma once

#include "io/readers.hpp"

namespace rowflock::io {

/// The columns to read, of a file with these `names` (or none) that itself suggests `by_default`;
/// there, no features stand for all columns. Throws InputError. Not collective.
ColumnChoice choose_columns(const Source& source, std::span<const std::string> names,
                            const ColumnChoice& by_default);

/// The same, where all are features by default.
ColumnChoice choose_columns(const Source& source, std::span<const std::string> names, Index width);

/// Says which columns are used, unless there are no `others`.
std::optional<std::string> note_on_choice(std::span<const std::string> used,
                                          std::span<const std::string> others);

}  // namespace rowflock::io
