#pragma once

#include "io/graphs/edge_header.hpp"
#include "io/text/number_style.hpp"

namespace rowflock::io {

constexpr std::string_view edge_comment_marks = "#%";

/// How a list of edges is laid out, judged from its first records.
struct EdgeLayout {
  char delimiter = blanks;
  NumberStyle style;
  Ends ends;
  std::optional<std::size_t> weight = 2;
  /// Of the header, or of the columns chosen. Without either, a row has two cells or three.
  std::optional<std::size_t> width;
  bool has_vertex_names = false;
  Position body;
  /// The names in the first row, if only their recurrence as vertices can confirm that it is data,
  /// or their absence that it is a header.
  std::vector<std::string> doubtful_names;
  bool has_header = false;
  std::vector<std::string> notes;
};

/// Collective. Throws InputError if there is no such list, or it could be read in two ways.
EdgeLayout find_edge_layout(const Source& source, const TextFile& file);

/// The line without the dictionary of attributes that NetworkX puts at its end.
std::string_view without_attributes(std::string_view line);

/// Whether a table with these columns is as likely to be edges as points. `names` may be empty.
bool could_be_edge_table(const ColumnNames& names, const Roles& types, const Records& rows);

}  // namespace rowflock::io
