#pragma once

#include "io/graphs/edge_columns.hpp"
#include "io/text/table_sample.hpp"

// What the first records of an edge list say: where its edges start, and what its columns are
// called.

namespace rowflock::io {

/// Whether the vertices are text. One word among integers is a damaged row, not a name.
bool has_vertex_names(std::span<const Record> edges, Ends ends);

struct EdgeHeader {
  ColumnNames names;
  /// Whether they come from a row, which might also have been an edge, and not from a comment.
  bool is_row = false;
  /// The place of the first edge among the rows, or their number if there is none.
  std::size_t first_edge = 0;
};

/// `rows` are the typical ones of `all` records.
EdgeHeader find_edge_header(const Records& all, const Records& rows, char delimiter,
                            const ReadOptions& options);

}  // namespace rowflock::io
