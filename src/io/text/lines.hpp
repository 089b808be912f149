#pragma once

#include <algorithm>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string_view>

#include "core/check.hpp"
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

/// Cuts a stream of bytes into lines. Each is followed by a line end, and `padding` can be read.
class Lines {
 public:
  static constexpr Index max_bytes = Index{256} << 20;

  static constexpr Index padding = 32;

  /// Puts the next bytes into its argument, and returns how many: none at the end.
  using Fill = std::function<Index(std::span<char>)>;

  Lines(Fill fill, char terminator) : fill_(std::move(fill)), terminator_(terminator) {}

  /// The bytes up to the start of the next line.
  Index consumed() const { return consumed_; }

  /// Without its end, and valid until the next call.
  std::optional<std::string_view> next() {
    std::size_t length = unread_.find(terminator_);
    while (length == std::string_view::npos) {
      const std::size_t searched = unread_.size();
      length = refill() ? unread_.find(terminator_, searched) : searched;
    }
    if (unread_.empty()) return std::nullopt;
    std::string_view line = unread_.substr(0, length);
    const std::size_t used = std::min(length + 1, unread_.size());
    unread_.remove_prefix(used);
    consumed_ += static_cast<Index>(used);
    while (line.ends_with('\r')) line.remove_suffix(1);
    return line;
  }

 private:
  bool refill() {
    const Index kept = std::ssize(unread_);
    if (kept >= max_bytes) reject("the line is longer than the limit of 256 MiB");
    if (kept > 0) std::memmove(buffer_.data(), unread_.data(), kept);
    // Reads start small, since many readers want only the first lines.
    const Index room = std::min(std::max(kept, std::clamp<Index>(consumed_, 4 << 10, 256 << 10)),
                                max_bytes - kept);
    buffer_.resize(kept + room + padding);
    const Index more = fill_(std::span(buffer_).subspan(kept, room));
    std::fill_n(&buffer_[kept + more], padding, '\n');
    unread_ = {buffer_.data(), static_cast<std::size_t>(kept + more)};
    return more > 0;
  }

  Fill fill_;
  char terminator_;
  Index consumed_ = 0;
  Buffer<char> buffer_;
  std::string_view unread_;
};

}  // namespace rowflock::io
