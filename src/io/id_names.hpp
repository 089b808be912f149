#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "rowflock/buffer.hpp"

// What the names of a table's columns say about IDs.

namespace rowflock::io {

/// Such a column holds the rows' IDs, wherever it stands.
bool is_id_name(std::string_view name);

/// As customer_id and StoreID do. Such a column may name other things than the rows, so it is taken
/// for their IDs only if it comes first.
bool ends_as_id(std::string_view name);

/// Neither kind of column measures anything.
inline bool names_no_feature(std::string_view name) {
  return is_id_name(name) || ends_as_id(name);
}

/// The place of the column that is most plainly named as IDs are.
std::optional<Index> find_id_name(std::span<const std::string> names);

/// That, or else a first column that has no name or ends as IDs do.
std::optional<Index> find_id_column(std::span<const std::string> names);

/// As pandas writes them.
bool names_row_numbers(std::string_view name);

/// Whether a column has the name of the one that other rows took their IDs from, and so holds the
/// same kind of ID. `id_name` may be empty.
bool is_same_id(std::string_view name, std::string_view id_name);

}  // namespace rowflock::io
