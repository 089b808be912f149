#pragma once

#include "io/readers.hpp"
#include "io/text/text_file.hpp"

namespace rowflock::io {

constexpr const char* open_quote = "a quote is not closed; a cell cannot hold a line break";

/// How a delimited text file is laid out, judged from its first lines.
struct TableLayout {
  enum class Role { number, id, text, empty, unused };

  char delimiter = ',';
  char decimal = '.';
  /// One for each field of a row.
  std::vector<Role> roles;
  /// Likewise, if there is a header.
  std::vector<std::string> names;
  /// The header is 0, 1, 2, …, which is data instead if the other rows hold integers only.
  bool header_may_be_data = false;
  ColumnChoice choice;
  Position body;
  /// A line between the header and the body that is not read, or 0.
  Index passed_over = 0;
  /// The mean of the first rows.
  double line_bytes = 0;

  Index count(Role role) const { return std::ranges::count(roles, role); }
};

/// Collective. Throws InputError if there is no table, or it could be read in two ways.
TableLayout find_layout(const Source& source, const TextFile& file);

}  // namespace rowflock::io
