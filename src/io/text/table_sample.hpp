#pragma once

#include "io/id_names.hpp"
#include "io/text/text_file.hpp"

// The first records of a table, from which its layout is judged.

namespace rowflock::io {

enum class CellKind { missing, number, word };

/// `missing` is an empty cell, or a mark such as NA.
CellKind kind_of(std::string_view cell);

/// Whether a line starts as a comment does. It may yet be a header, or a row whose ID starts so.
bool starts_as_comment(std::string_view line, std::string_view marks = "#");

/// Whether that mark stands apart, as in "# note".
bool has_lone_mark(std::string_view line);

/// A line, or several if a quoted cell holds line breaks.
struct Record {
  std::string_view text;
  Position start;
  /// Of what follows it.
  Position next;
  Cells cells{};
  std::vector<CellKind> kinds{};
  bool quotes_close = true;
  bool marked_as_comment = false;

  /// Cuts the text into cells.
  void cut(char delimiter);
  /// The cells without their quoting.
  std::vector<std::string> texts() const;
  Index count(CellKind kind) const { return std::ranges::count(kinds, kind); }
  /// Whether it holds nothing but delimiters.
  bool is_bare() const { return std::ranges::all_of(cells, &std::string_view::empty); }
};

using Records = std::vector<Record>;

class TableSample {
 public:
  using Shorten = std::function<std::string_view(std::string_view)>;

  /// `shorten` may leave out the end of each line. Collective.
  explicit TableSample(const TextFile& file, std::string_view comment_marks = "#",
                       const Shorten& shorten = {});

  bool contains(char c) const { return text_.find(c) != std::string::npos; }
  bool is_whole_file() const { return is_whole_file_; }

  /// The first 200 records that are not blank, and any comments among them. They point into this.
  Records records(char delimiter) const;

 private:
  struct Line {
    /// In `text_`.
    Range bytes;
    Position start;
  };

  std::string_view comment_marks_;
  std::string text_;
  std::vector<Line> lines_;
  Position end_;
  bool is_whole_file_ = true;
};

/// The records that show what a row is like: not the comments at the top or set apart by a blank,
/// unless there is nothing else. `comments` says whether a mark always makes a comment.
Records typical_records(Records records, std::optional<bool> comments);

}  // namespace rowflock::io
