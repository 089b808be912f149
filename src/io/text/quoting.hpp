#pragma once

#include <string>
#include <string_view>
#include <vector>

// Cutting delimited text into cells, and the two ways in which a cell is protected.

namespace rowflock::io {

/// Stands for any run of blanks.
constexpr char blanks = ' ';
/// For text with one cell on each line.
constexpr char no_delimiter = '\n';

constexpr bool is_blank(char c) {
  return c == ' ' || c == '\t';
}

std::string_view trim(std::string_view text);

using Cells = std::vector<std::string_view>;

/// Cuts a record at the delimiters outside double quotes. Cells come without surrounding blanks and
/// quotes; doubled quotes inside them stay doubled. Returns false if a quote is not properly
/// closed.
bool split_cells(std::string_view record, char delimiter, Cells& cells);

/// Whether a quoted cell is open at the end of a line, given whether one was at its start.
bool ends_in_quotes(std::string_view line, char delimiter, bool starts_in_quotes);

/// Whether a spreadsheet would run the text as a formula, or drop a ' from its start that seems to
/// guard one. rowflock writes such text with a leading '.
bool needs_guard(std::string_view text);

/// The text that a cell stands for: quotes no longer doubled, and without that guard.
std::string cell_text(std::string_view cell);

}  // namespace rowflock::io
