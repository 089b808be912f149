#pragma once

#include <span>

#include "io/text/column_types.hpp"

namespace rowflock::io {

/// What a first row that holds numbers is.
enum class FirstRow {
  data,
  /// Such as years or wavelengths, above values that are nothing like them.
  header,
  /// 0, 1, 2, …, as pandas names columns. A header unless all other rows hold integers only.
  column_numbers,
  ambiguous,
};

/// Looks for ways in which the first of `rows` differs from all the others.
FirstRow judge_first_row(std::span<const Record> rows, const Roles& roles);

}  // namespace rowflock::io
