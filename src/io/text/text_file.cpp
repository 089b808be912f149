#include "io/text/text_file.hpp"

#include <memory>
#include <utility>

#include "io/text/gzip.hpp"
#include "io/text/line_relay.hpp"

namespace rowflock::io {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t last_line_bytes = 64;

void refuse_other_kinds(const std::string& path, std::string_view head) {
  constexpr auto as_csv = "save it as CSV in UTF-8, or as .npy"sv;
  constexpr auto with_gzip = "unpack it, or pack it with gzip"sv;
  const std::initializer_list<std::array<std::string_view, 3>> kinds = {
      {"\xFF\xFE", "UTF-16 text, not UTF-8", as_csv},
      {"\xFE\xFF", "UTF-16 text, not UTF-8", as_csv},
      {"PK\x03\x04", "a spreadsheet, an .npz or another zip archive, not text", as_csv},
      {"\xD0\xCF\x11\xE0", "a spreadsheet, not text", as_csv},
      {"PAR1\x15", "a Parquet file, not text", as_csv},
      {"\x89HDF", "an HDF5 file, not text", "name it *.h5, and do not gzip it"},
      {"\x93NUMPY", "a NumPy array, not text", "name it *.npy, and do not gzip it"},
      {"BZh91AY", "packed with bzip2", with_gzip},
      {"\xFD\x37zXZ", "packed with xz", with_gzip},
      {"\x28\xB5\x2F\xFD", "packed with zstd", with_gzip},
  };
  for (const auto& [magic, kind, advice] : kinds) {
    if (head.starts_with(magic)) refuse("{} is {}; {}", path, kind, advice);
  }
  if (head.find('\0') != std::string_view::npos) {
    refuse("{} is not UTF-8 text (it may be UTF-16 or binary); {}", path, as_csv);
  }
}

}  // namespace

TextFile::TextFile(const Comm& comm, const std::string& path)
    : comm_(comm),
      file_(open_everywhere(comm, path)),
      size_(static_cast<double>(file_.size())),
      end_(file_.size()) {
  comm.agree([&] {
    std::string head = file_.read_text(0, 64 << 10);
    gzipped_ = head.starts_with("\x1F\x8B");
    if (gzipped_) {
      GzipStream stream(path);
      head.resize(256 << 10);
      head.resize(stream.read(head));
      // A start that packs unusually well says little of the rest.
      size_ *= std::min(8.0, ratio(std::ssize(head), stream.packed_bytes_used()));
    }
    refuse_other_kinds(path, head);
    if (head.starts_with("\xEF\xBB\xBF")) start_ = 3;
    if (start_ == std::ssize(head)) refuse("{} is empty", path);
    const bool has_newline = head.find('\n') != std::string::npos;
    if (!has_newline && head.find('\r') < head.size() - 1) terminator_ = '\r';
  });
}

Lines::Fill TextFile::bytes_from(Index offset) const {
  if (gzipped_) {
    const auto stream = std::make_shared<GzipStream>(path());
    stream->skip(offset);
    return [stream](std::span<char> into) { return stream->read(into); };
  }
  return [this, offset](std::span<char> into) mutable {
    const Index count = std::clamp<Index>(end_ - offset, 0, std::ssize(into));
    file_.read(std::exchange(offset, offset + count), as_writable_bytes(into.first(count)));
    return count;
  };
}

Position TextFile::read_head(const std::function<bool(std::string_view, Position)>& visit) const {
  Position at = start();
  comm_.agree([&] {
    Lines lines(bytes_from(start_), terminator_);
    try {
      for (bool more = true; more;) {
        const auto line = lines.next();
        if (!line) break;
        more = visit(*line, at);
        at = {start_ + lines.consumed(), at.line + 1};
      }
    } catch (const LineError& error) {
      refuse_at(at.line, error);
    }
  });
  return at;
}

void TextFile::trim_end(std::string_view filler) {
  filler_ = std::string(filler) + "\r\n";
  if (gzipped_) return;
  comm_.agree([&] {
    constexpr Index window = 64 << 10;
    for (Index stop = end_; stop > start_; stop -= window) {
      const Index from = std::max(start_, stop - window);
      const std::string tail = file_.read_text(from, stop - from);
      const std::size_t last = tail.find_last_not_of(filler_);
      const std::size_t cut = tail.find(terminator_, last + 1);
      if (cut != std::string::npos) end_ = from + static_cast<Index>(cut);
      if (last != std::string::npos) break;
    }
  });
}

void TextFile::scan(Position body, const Parse& parse) {
  Index count = 0;
  std::optional<LineError> failure;
  comm_.agree([&] {
    try {
      gzipped_ ? scan_gzipped(body, parse, count) : scan_byte_range(body, parse, count);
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

void TextFile::scan_byte_range(Position body, const Parse& parse, Index& parsed) {
  const Range share =
      even_share(std::max<Index>(0, end_ - body.offset), comm_.rank(), comm_.size());
  // A line belongs to the rank that holds its first byte. The byte before the share shows
  // whether one starts right there.
  const Index look_back = share.begin > 0 ? 1 : 0;
  const Index length = share.size() + look_back;
  Lines lines(bytes_from(body.offset + share.begin - look_back), terminator_);
  if (look_back > 0) lines.next();
  for (Index reported = 0; lines.consumed() < length;) {
    const auto line = lines.next();
    if (!line) break;
    parse(*line);
    ++parsed;
    if (lines.consumed() < reported + (1 << 20)) continue;
    reported = lines.consumed();
    comm_.report({"reading", ratio(reported, length)});
  }
  const Index from = std::max(start_, end_ - (64 << 10));
  const std::string tail = file_.read_text(from, end_ - from);
  last_line_ = tail.substr(tail.rfind(terminator_) + 1, last_line_bytes);
}

void TextFile::scan_gzipped(Position body, const Parse& parse, Index& parsed) {
  const Parse counted = [&](std::string_view line) {
    parse(line);
    ++parsed;
  };
  LineRelay relay(comm_, counted, terminator_);
  relay.run([&] {
    GzipStream stream(path());
    stream.skip(body.offset);
    // The packed bytes tell how far the text has come, whose own length is not known.
    double fraction = 0;
    const auto fill = [&](std::span<char> into) {
      fraction = ratio(stream.packed_bytes_used(), file_.size());
      return stream.read(into);
    };
    Lines lines(fill, terminator_);
    // Lines of filler wait, as runs of equal ones, until another line shows that they count.
    std::vector<std::pair<std::string, Index>> waiting;
    while (const auto line = lines.next()) {
      if (!filler_.empty() && line->find_first_not_of(filler_) == std::string_view::npos) {
        if (waiting.empty() || waiting.back().first != *line) waiting.emplace_back(*line, 0);
        ++waiting.back().second;
        continue;
      }
      for (auto& [text, count] : waiting) {
        const std::size_t length = text.size();
        text.append(Lines::padding, '\n');
        while (count-- > 0) relay.pass({text.data(), length}, fraction);
      }
      waiting.clear();
      if (!relay.pass(*line, fraction)) return;
      last_line_ = line->substr(0, last_line_bytes);
    }
  });
}

void TextFile::refuse_at(Index line, const LineError& error) const {
  refuse("{}, line {}{}: {}", path(), line,
         error.column > 0 ? fmt::format(", column {}", error.column) : "", error.what());
}

}  // namespace rowflock::io
