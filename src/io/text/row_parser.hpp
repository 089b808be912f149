#pragma once

#include "io/text/table_layout.hpp"

namespace rowflock::io {

/// Turns the records of a table into numbers and IDs. What cannot be read throws LineError.
class RowParser {
 public:
  struct Rows {
    /// The features, in the order of the file.
    Buffer<double> values;
    std::vector<std::string> ids;
    /// Lines with # that look like rows, by what they were taken for.
    Index hash_rows_kept = 0;
    Index hash_rows_skipped = 0;
  };

  RowParser(const TableLayout& layout, const ReadOptions& options)
      : layout_(layout), options_(options), dim_(layout.count(Role::number)) {}

  void parse(std::string_view record);

  Rows rows;

 private:
  /// The usual row, in one pass: plain numbers, no padding after a cell, and nothing wrong.
  bool parse_plain(std::string_view record);
  bool is_comment(std::string_view record);
  void parse_any(std::string_view record);
  bool repeats_header() const;
  double number(std::string_view cell, Index column) const;

  const TableLayout& layout_;
  const ReadOptions& options_;
  Index dim_;
  Cells cells_;
};

}  // namespace rowflock::io
