#pragma once

#include "io/readers.hpp"

// Which columns of a table of edges hold the vertices and the weights, in text and in Parquet.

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

/// pandas and R put the row's number before the vertices.
bool starts_with_row_numbers(const ColumnNames& names);

/// As user_id,friend_id,count does. One such name is enough if both columns hold integers.
bool looks_like_pairs(const ColumnNames& names,
                      const std::function<bool(std::size_t)>& holds_integers);

struct EdgeColumns {
  Ends ends;
  std::optional<std::size_t> weight;
  /// None if the names leave no doubt about what was used.
  std::optional<std::string> note{};
};

[[noreturn]] void refuse_edge_columns(const Source& source, const ColumnNames& names,
                                      std::string_view unsaid);

/// Those that the options list, and those that the names suggest. Both throw InputError.
EdgeColumns chosen_edge_columns(const Source& source, const ColumnNames& names, std::size_t width);
EdgeColumns named_edge_columns(const Source& source, const ColumnNames& names,
                               const std::function<bool(std::size_t)>& holds_numbers);

}  // namespace rowflock::io
