#include "io/text_file.hpp"

#include <utility>

namespace rowflock::io {
namespace {

using namespace std::string_view_literals;

void refuse_other_kinds(const std::string& path, std::string_view head) {
  constexpr auto as_csv = "save it as CSV in UTF-8, or as .npy"sv;
  const std::initializer_list<std::array<std::string_view, 3>> kinds = {
      {"\xFF\xFE", "UTF-16 text, not UTF-8", as_csv},
      {"\xFE\xFF", "UTF-16 text, not UTF-8", as_csv},
      {"PK\x03\x04", "a spreadsheet or a zip archive, not text", as_csv},
      {"\xD0\xCF\x11\xE0", "a spreadsheet, not text", as_csv},
      {"PAR1\x15", "a Parquet file, not text", as_csv},
      {"\x89HDF", "an HDF5 file, not text", as_csv},
      {"\x1F\x8B", "gzipped", "unpack it with gunzip"},
      {"\x93NUMPY", "a NumPy array, not text", "give it the extension .npy"},
  };
  for (const auto& [magic, kind, advice] : kinds) {
    if (head.starts_with(magic)) refuse("{} is {}; {}", path, kind, advice);
  }
  if (head.find('\0') != std::string_view::npos) {
    refuse("{} is not UTF-8 text (it may be UTF-16 or binary); {}", path, as_csv);
  }
}

}  // namespace

/// Streams the lines that start in a range of bytes.
class TextFile::Lines {
 public:
  Lines(const TextFile& text, Range starts)
      : text_(text), offset_(starts.begin), stop_(starts.end) {}

  Index offset() const { return std::min(offset_, text_.end_); }

  std::optional<std::string_view> next() {
    if (offset_ >= stop_) return std::nullopt;
    std::size_t length = unread_.find(text_.terminator_);
    while (length == std::string_view::npos) {
      const std::size_t searched = unread_.size();
      length = refill() ? unread_.find(text_.terminator_, searched) : searched;
    }
    std::string_view line = unread_.substr(0, length);
    unread_.remove_prefix(std::min(length + 1, unread_.size()));
    offset_ += static_cast<Index>(length) + 1;
    while (line.ends_with('\r')) line.remove_suffix(1);
    return line;
  }

 private:
  bool refill() {
    const Index kept = std::ssize(unread_);
    if (kept >= max_line_bytes) reject("the line is longer than the limit of 256 MiB");
    const Index more = std::min(std::max<Index>(kept, 256 << 10), text_.end_ - offset_ - kept);
    if (kept > 0) std::memmove(buffer_.data(), unread_.data(), kept);
    buffer_.resize(kept + more);
    text_.file_.read(offset_ + kept, as_writable_bytes(std::span(buffer_).subspan(kept)));
    unread_ = {buffer_.data(), buffer_.size()};
    return more > 0;
  }

  const TextFile& text_;
  Index offset_;
  Index stop_;
  Buffer<char> buffer_;
  std::string_view unread_;
};

TextFile::TextFile(const Comm& comm, const std::string& path)
    : comm_(comm), file_(open_everywhere(comm, path)), end_(file_.size()) {
  comm.agree([&] {
    const std::string head = file_.read_text(0, 64 << 10);
    refuse_other_kinds(path, head);
    if (head.starts_with("\xEF\xBB\xBF")) start_ = 3;
    if (start_ == end_) refuse("{} is empty", path);
    const bool has_newline = head.find('\n') != std::string::npos;
    if (!has_newline && head.find('\r') < head.size() - 1) terminator_ = '\r';
  });
}

Position TextFile::read_head(const std::function<bool(std::string_view, Position)>& visit) const {
  Position at{start_, 1};
  comm_.agree([&] {
    Lines lines(*this, {start_, end_});
    try {
      for (bool more = true; more;) {
        const auto line = lines.next();
        if (!line) break;
        more = visit(*line, at);
        at = {lines.offset(), at.line + 1};
      }
    } catch (const LineError& error) {
      refuse_at(at.line, error);
    }
  });
  return at;
}

void TextFile::trim_end(std::string_view filler) {
  comm_.agree([&] {
    const std::string nothing = std::string(filler) + "\r\n";
    constexpr Index window = 64 << 10;
    for (Index stop = end_; stop > start_; stop -= window) {
      const Index from = std::max(start_, stop - window);
      const std::string tail = file_.read_text(from, stop - from);
      const std::size_t last = tail.find_last_not_of(nothing);
      const std::size_t cut = tail.find(terminator_, last + 1);
      if (cut != std::string::npos) end_ = from + static_cast<Index>(cut);
      if (last != std::string::npos) break;
    }
  });
}

std::string TextFile::last_line() const {
  const Index from = std::max(start_, end_ - (64 << 10));
  const std::string tail = file_.read_text(from, end_ - from);
  return tail.substr(tail.rfind(terminator_) + 1);
}

void TextFile::scan(Position body, const std::function<void(std::string_view)>& parse) const {
  const Range share =
      even_share(std::max<Index>(0, end_ - body.offset), comm_.rank(), comm_.size());
  Index count = 0;
  std::optional<LineError> failure;
  comm_.agree([&] {
    // A line belongs to the rank that holds its first byte. The byte before the share shows
    // whether one starts right there.
    const Index look_back = share.begin > 0 ? 1 : 0;
    Lines lines(*this, {body.offset + share.begin - look_back, body.offset + share.end});
    try {
      if (look_back > 0) lines.next();
      for (; const auto line = lines.next(); ++count) parse(*line);
    } catch (const LineError& error) {
      failure = error;
    }
  });
  // The ranks before the first to fail have counted all their lines.
  const Index line = body.line + comm_.sum_before(count) + count;
  comm_.agree([&] {
    if (failure) refuse_at(line, *failure);
  });
}

void TextFile::refuse_at(Index line, const LineError& error) const {
  refuse("{}, line {}{}: {}", path(), line,
         error.column > 0 ? fmt::format(", column {}", error.column) : "", error.what());
}

}  // namespace rowflock::io
