#pragma once

#include "io/text/text_file.hpp"
#include "rowflock/io.hpp"

// The first lines of a table, and what their cells look like.

namespace rowflock::io {

/// Empty, or a mark such as NA.
bool is_missing(std::string_view field);

/// With either decimal mark.
bool is_numeric(std::string_view field);

/// Also true of 1,234.5, $5 and 12%: a column of those is refused, never left out as text.
bool is_meant_as_number(std::string_view field);

/// Whether a column of this name holds IDs.
bool names_ids(std::string_view name);

/// Whether a line that is not a good row can be passed over.
bool is_comment(std::string_view line);

using Fields = std::vector<std::string_view>;

struct Line {
  std::string text;
  Position start;
  /// Of the line after it, which may be a comment.
  Position next;
};

struct Row {
  Fields fields;
  Position start;
  bool quotes_close = true;
};

/// Leaves out blank lines and comments. Collective.
std::vector<Line> sample_lines(const TextFile& file);

/// The lines, cut at one delimiter.
struct Reading {
  char delimiter;
  std::vector<Row> rows;
  /// The commonest field count of rows that hold numbers.
  std::size_t width = 0;
  /// The share of numbers among those rows' fields.
  double numeric_share = 0;

  Reading(const std::vector<Line>& lines, char separator);
};

/// At the delimiter that suits the lines best.
Reading best_reading(const std::vector<Line>& lines, const ReadOptions& options);

}  // namespace rowflock::io
