#pragma once

#include <algorithm>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string_view>

#include "core/check.hpp"
#include "io/text/quoting.hpp"
#include "rowflock/buffer.hpp"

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

constexpr const char* open_quote = "a quote is not closed where its cell ends";

/// Where the lines of a text end.
struct LineEnds {
  char terminator = '\n';
  /// If set, the text is cells with this between them, and no line ends inside a quoted one.
  std::optional<char> delimiter{};
};

/// Cuts a stream of bytes into lines. The byte after each can be read, and is a line end.
class Lines {
 public:
  static constexpr Index max_bytes = Index{256} << 20;

  /// Puts the next bytes into its argument, and returns how many: none at the end.
  using Fill = std::function<Index(std::span<char>)>;

  Lines(Fill fill, LineEnds ends) : fill_(std::move(fill)), ends_(ends) {}

  /// The bytes up to the start of the next line.
  Index consumed() const { return consumed_; }
  /// The line breaks inside the last line's quoted cells.
  Index breaks() const { return breaks_; }

  /// Without its end, and valid until the next call.
  std::optional<std::string_view> next() { return take(true, false); }

  /// Passes over what is left of a line that began earlier, up to the next line break; or if that
  /// is inside a quoted cell, up to the line's true end.
  void skip_rest(bool break_is_quoted) {
    take(false, false);
    if (break_is_quoted) take(true, true);
  }

 private:
  std::size_t find_end(std::size_t from) {
    std::size_t end = unread_.find(ends_.terminator, from);
    while (end == std::string_view::npos) {
      const std::size_t searched = unread_.size();
      end = refill() ? unread_.find(ends_.terminator, searched) : searched;
    }
    return end;
  }

  std::optional<std::string_view> take(bool minds_quotes, bool in_quotes) {
    breaks_ = 0;
    std::size_t length = find_end(0);
    if (unread_.empty()) return std::nullopt;
    for (std::size_t from = 0; minds_quotes && (may_hold_quotes_ || in_quotes); ++breaks_) {
      in_quotes = ends_in_quotes(unread_.substr(from, length - from), *ends_.delimiter, in_quotes);
      if (!in_quotes || length == unread_.size()) break;
      from = length + 1;
      length = find_end(from);
    }
    std::string_view line = unread_.substr(0, length);
    const std::size_t used = std::min(length + 1, unread_.size());
    unread_.remove_prefix(used);
    consumed_ += static_cast<Index>(used);
    while (line.ends_with('\r')) line.remove_suffix(1);
    return line;
  }

  bool refill() {
    const Index kept = std::ssize(unread_);
    if (kept >= max_bytes)
      reject("the line is longer than the limit of 256 MiB{}",
             breaks_ > 0 ? ", since a quote in it is not closed" : "");
    if (kept > 0) std::memmove(buffer_.data(), unread_.data(), kept);
    // Reads start small, since many readers want only the first lines.
    const Index room = std::min(std::max(kept, std::clamp<Index>(consumed_, 4 << 10, 256 << 10)),
                                max_bytes - kept);
    buffer_.resize(kept + room + 1);
    const Index more = fill_(std::span(buffer_).subspan(kept, room));
    buffer_[kept + more] = '\n';
    unread_ = {buffer_.data(), static_cast<std::size_t>(kept + more)};
    may_hold_quotes_ = ends_.delimiter && unread_.find('"') != std::string_view::npos;
    return more > 0;
  }

  Fill fill_;
  LineEnds ends_;
  Index consumed_ = 0;
  Index breaks_ = 0;
  bool may_hold_quotes_ = false;
  Buffer<char> buffer_;
  std::string_view unread_;
};

}  // namespace rowflock::io
