#pragma once

#include "io/readers.hpp"
#include "io/text/table_sample.hpp"

// What the first records of an edge list say: where its edges start, and what its columns are
// called.

namespace rowflock::io {

using ColumnNames = std::vector<std::string>;

/// The columns of an edge's two vertices.
struct Ends {
  std::size_t source = 0;
  std::size_t target = 1;
};

/// The column that has the first of the `words` as its name, whatever the case and punctuation.
std::optional<std::size_t> find_name(const ColumnNames& names,
                                     std::initializer_list<std::string_view> words);

/// By such names as source and target, or from and to.
std::optional<Ends> find_ends(const ColumnNames& names);

/// The column that is called so, or else the only other one of numbers that could be weights.
std::optional<std::size_t> find_weight(const Source& source, const ColumnNames& names, Ends ends,
                                       const std::function<bool(std::size_t)>& holds_numbers);

/// None if the names leave no doubt about what was used.
std::optional<std::string> note_on_edge_columns(const ColumnNames& names, Ends ends,
                                                std::optional<std::size_t> weight);

[[noreturn]] void refuse_edge_columns(const Source& source, const ColumnNames& names,
                                      std::string_view unsaid);

/// pandas and R put the row's number before the vertices.
bool starts_with_row_numbers(const ColumnNames& names);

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
