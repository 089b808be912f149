#pragma once

#include <fmt/format.h>

#include <span>
#include <string>

#include "rowflock/points.hpp"

namespace rowflock::report {

/// What the report calls the columns of some rows.
struct ColumnNames {
  /// Empty if the columns have none. They then go by their places in the file, from 1.
  std::span<const std::string> given;
  /// Empty if the rows have all the file's columns.
  std::span<const Index> positions{};

  std::string of(Index column) const {
    if (column < std::ssize(given)) return given[column];
    return fmt::format("column {}", 1 + (positions.empty() ? column : positions[column]));
  }

  /// Many dense columns without names are an embedding, or a map, and mean nothing singly.
  bool are_telling(DataView rows) const {
    constexpr Index most_unnamed = 48;
    return !given.empty() || rows.is_sparse() || rows.dim() <= most_unnamed;
  }
};

}  // namespace rowflock::report
