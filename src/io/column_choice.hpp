#pragma once

#include "io/readers.hpp"

namespace rowflock::io {

/// The columns to read, of a file with these `names` (or none) that itself suggests `by_default`;
/// there, no features stand for all columns. Throws InputError. Not collective.
ColumnChoice choose_columns(const Source& source, std::span<const std::string> names,
                            const ColumnChoice& by_default);

/// The same, where all are features by default.
ColumnChoice choose_columns(const Source& source, std::span<const std::string> names, Index width);

/// The column of labels that `word` gives by its name or position. Throws InputError.
Index place_of_column(const std::string& path, std::span<const std::string> names,
                      std::string_view word);

/// Whether the column of numbers with this name or position is among the features.
bool is_feature(const ColumnChoice& choice, std::string_view word);

/// The `/NAME` of a list of IDs beside the features, or else "". It is the one that `options` name,
/// which then name no column, or that of the run which they follow, if the file has it.
std::string take_id_array(ReadOptions& options,
                          const std::function<bool(const std::string&)>& is_in_file);

/// The first few names, for a message.
std::string listed(std::span<const std::string> names);

/// Says which columns are used, unless there are no `others`.
std::optional<std::string> note_on_choice(std::span<const std::string> used,
                                          std::span<const std::string> others);

}  // namespace rowflock::io
