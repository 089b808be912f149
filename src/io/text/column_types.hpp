#pragma once

#include "io/text/table_sample.hpp"

namespace rowflock::io {

/// What a column is to the reader. The cells suggest `number`, `text` or `empty`; the header and
/// the user's choice then decide.
enum class Role { number, id, text, empty, unused };

using Roles = std::vector<Role>;

/// Judges each of `width` columns by its cells. Some words among numbers do not make it text, since
/// it would then be left out instead of being reported.
Roles column_types(const Records& records, std::size_t width);

/// How many of the record's cells in columns of numbers are of this kind.
Index count_features(const Record& record, const Roles& roles, CellKind kind);

/// What a record that starts with # is in a table with these columns.
enum class Marked { comment, disabled_row, row, ambiguous };

Marked classify_marked(const Record& record, const Roles& roles, char delimiter);

}  // namespace rowflock::io
