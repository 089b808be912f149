#pragma once

#include "io/text/lines.hpp"
#include "storage/file.hpp"

namespace rowflock::io {

/// The start of a line.
struct Position {
  Index offset = 0;
  Index line = 1;
};

/// The one line reader behind every text format, gzipped or not.
class TextFile {
 public:
  using Parse = std::function<void(std::string_view)>;

  /// Collective. Throws InputError if the file is empty, or is not UTF-8 text.
  TextFile(const Comm& comm, const std::string& path);

  const std::string& path() const { return file_.path(); }
  /// The bytes of text; for a gzipped file, as estimated from its start.
  double size() const { return size_; }
  Position start() const { return {start_, 1}; }

  /// Shows `visit` the first lines, with their starts, until it returns false. Returns the start
  /// of the line after that. Collective.
  Position read_head(const std::function<bool(std::string_view, Position)>& visit) const;

  /// Drops the last lines as long as they hold nothing but `filler` characters. Collective.
  void trim_end(std::string_view filler);

  /// Shows `parse` this rank's share of the lines from `body` on, without their ends. Shares are
  /// in rank order. Collective.
  void scan(Position body, const Parse& parse);

  /// The start of the last line that scan() found, on the last rank.
  const std::string& last_line() const { return last_line_; }

  /// Throws InputError with the file and the line in front.
  [[noreturn]] void refuse_at(Index line, const LineError& error) const;

 private:
  Lines::Fill bytes_from(Index offset) const;
  void scan_byte_range(Position body, const Parse& parse, Index& parsed);
  void scan_gzipped(Position body, const Parse& parse, Index& parsed);

  const Comm& comm_;
  File file_;
  bool gzipped_ = false;
  double size_;
  Index start_ = 0;
  /// Of a file that is not gzipped.
  Index end_;
  char terminator_ = '\n';
  std::string filler_;
  std::string last_line_;
};

}  // namespace rowflock::io
