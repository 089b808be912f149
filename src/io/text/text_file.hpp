#pragma once

#include "io/text/lines.hpp"
#include "storage/file.hpp"

namespace rowflock::io {

/// The start of a line.
struct Position {
  Index offset = 0;
  Index line = 1;
};

class LineRelay;

/// The one line reader behind every text format, gzipped or not.
class TextFile {
 public:
  using Parse = std::function<void(std::string_view)>;

  /// Collective. Throws InputError if the file is not UTF-8 text.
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
  void scan(Position body, const Parse& parse) { scan_records(body, std::nullopt, parse, {}); }

  /// The same for records of cells, which a line break inside quotes does not end. A rank whose
  /// share turns out to start inside one calls `forget`, and begins again. Collective.
  void scan_records(Position body, std::optional<char> delimiter, const Parse& parse,
                    const std::function<void()>& forget);

  /// The start of the file's last line, on the rank whose scan found it.
  const std::string& last_line() const { return last_line_; }

  /// Throws InputError with the file and the line in front.
  [[noreturn]] void refuse_at(Index line, const LineError& error) const;

 private:
  /// How far one rank's scan got.
  struct Scanned {
    Index lines = 0;
    /// Whether its last record took in lines of the next rank's share.
    bool overran = false;
    std::optional<LineError> failure{};
  };

  Lines::Fill bytes_from(Index offset) const;
  /// This rank's bytes, from the one before its share, which shows whether a line starts there.
  Range share_of(Position body) const;
  Scanned attempt(const std::function<void(Scanned&)>& scan) const;
  void scan_share(Position body, LineEnds ends, bool starts_in_quotes, const Parse& parse,
                  Scanned& scanned);
  bool share_starts_in_quotes(Position body, char delimiter) const;
  void scan_gzipped(Position body, LineEnds ends, const Parse& parse, Scanned& scanned,
                    LineRelay& relay);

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
