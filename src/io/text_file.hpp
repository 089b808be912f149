#pragma once

#include <functional>
#include <optional>
#include <stdexcept>
#include <string_view>

#include "io/file.hpp"

namespace rowflock::io {

/// What a parser finds wrong with one line. TextFile adds the file and the line number.
struct LineError : std::runtime_error {
  explicit LineError(const std::string& message, Index field = 0)
      : std::runtime_error(message), column(field) {}

  /// From 1; 0 for the line as a whole.
  Index column;
};

template <class... Args>
[[noreturn]] void reject(fmt::format_string<Args...> message, Args&&... args) {
  throw LineError(fmt::format(message, std::forward<Args>(args)...));
}

/// The start of a line.
struct Position {
  Index offset = 0;
  Index line = 1;
};

/// The one line reader behind every text format.
class TextFile {
 public:
  static constexpr Index max_line_bytes = Index{256} << 20;

  /// Collective. Throws InputError if the file is empty, or is not UTF-8 text.
  TextFile(const Comm& comm, const std::string& path);

  const std::string& path() const { return file_.path(); }
  Index size() const { return end_; }
  Position start() const { return {start_, 1}; }

  /// Shows `visit` the first lines, with their starts, until it returns false. Returns the start
  /// of the line after that. Collective.
  Position read_head(const std::function<bool(std::string_view, Position)>& visit) const;

  /// Drops the last lines as long as they hold nothing but `filler` characters.
  void trim_end(std::string_view filler);

  /// Up to 64 KiB of it, from its end.
  std::string last_line() const;

  /// Shows `parse` this rank's share of the lines from `body` on, without their ends. Shares are
  /// in rank order. Collective.
  void scan(Position body, const std::function<void(std::string_view)>& parse) const;

  /// Throws InputError with the file and the line in front.
  [[noreturn]] void refuse_at(Index line, const LineError& error) const;

 private:
  class Lines;

  const Comm& comm_;
  File file_;
  Index start_ = 0;
  Index end_;
  char terminator_ = '\n';
};

}  // namespace rowflock::io
