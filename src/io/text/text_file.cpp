#include "io/text/text_file.hpp"

#include <memory>
#include <utility>

#include "io/readers.hpp"
#include "io/text/gzip.hpp"
#include "io/text/line_relay.hpp"

namespace rowflock::io {
namespace {

constexpr std::size_t last_line_bytes = 64;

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
    refuse_unless_text(path, head);
    if (head.starts_with("\xEF\xBB\xBF")) start_ = 3;
    const bool has_newline = head.find('\n') != std::string::npos;
    if (!has_newline && !head.empty() && head.find('\r') < head.size() - 1) terminator_ = '\r';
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
    Lines lines(bytes_from(start_), {terminator_});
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
      std::size_t last = tail.find_last_not_of(filler_);
      // A quote that closes a cell may stand on a line of its own.
      const std::size_t line_end = std::min(tail.find(terminator_, last + 1), tail.size());
      if (std::count(tail.begin() + line_end, tail.end(), '"') % 2 == 1)
        last = tail.find('"', line_end);
      const std::size_t cut = tail.find(terminator_, last + 1);
      if (cut != std::string::npos) end_ = from + static_cast<Index>(cut);
      if (last != std::string::npos) break;
    }
  });
}

void TextFile::scan_records(Position body, std::optional<char> delimiter, const Parse& parse,
                            const std::function<void()>& forget) {
  const LineEnds ends{terminator_, delimiter};
  Scanned scanned;
  if (gzipped_) {
    LineRelay relay(comm_);
    scanned = attempt([&](Scanned& so_far) { scan_gzipped(body, ends, parse, so_far, relay); });
  } else {
    // Each rank bets that its share starts outside quotes, which spares most files a second pass.
    scanned = attempt([&](Scanned& so_far) { scan_share(body, ends, false, parse, so_far); });
    if (comm_.any(scanned.overran)) {
      const bool lost_bet = share_starts_in_quotes(body, *delimiter);
      scanned = attempt([&](Scanned& so_far) {
        if (!lost_bet) return void(so_far = scanned);
        forget();
        scan_share(body, ends, true, parse, so_far);
      });
    }
  }
  // The ranks before the first to fail have counted all their lines.
  const Index line = body.line + comm_.sum_before(scanned.lines) + scanned.lines;
  comm_.agree([&] {
    if (scanned.failure) refuse_at(line, *scanned.failure);
  });
}

TextFile::Scanned TextFile::attempt(const std::function<void(Scanned&)>& scan) const {
  Scanned scanned;
  comm_.agree([&] {
    try {
      scan(scanned);
    } catch (const LineError& error) {
      scanned.failure = error;
    }
  });
  return scanned;
}

Range TextFile::share_of(Position body) const {
  const Range share =
      even_share(std::max<Index>(0, end_ - body.offset), comm_.rank(), comm_.size());
  return {body.offset + std::max<Index>(0, share.begin - 1), body.offset + share.end};
}

void TextFile::scan_share(Position body, LineEnds ends, bool starts_in_quotes, const Parse& parse,
                          Scanned& scanned) {
  // A line belongs to the rank that holds its first byte.
  const Range share = share_of(body);
  Lines lines(bytes_from(share.begin), ends);
  if (!comm_.is_root()) lines.skip_rest(starts_in_quotes);
  last_line_.clear();
  for (Index reported = 0; lines.consumed() < share.size();) {
    const auto line = lines.next();
    if (!line) break;
    if (lines.consumed() >= share.size()) {
      scanned.overran = lines.breaks() > 0;
      if (share.begin + lines.consumed() >= end_) last_line_ = line->substr(0, last_line_bytes);
    }
    parse(*line);
    scanned.lines += 1 + lines.breaks();
    if (lines.consumed() < reported + (1 << 20)) continue;
    reported = lines.consumed();
    comm_.report({"reading", ratio(reported, share.size())});
  }
}

bool TextFile::share_starts_in_quotes(Position body, char delimiter) const {
  // Whether this share ends in quotes if it starts outside them, and if it starts inside.
  std::array ends_quoted{false, true};
  attempt([&](Scanned& /*the scan proper reports a line that is too long*/) {
    const Range share = share_of(body);
    Lines lines(bytes_from(share.begin), {terminator_});
    if (!comm_.is_root()) lines.skip_rest(false);
    for (std::optional<std::string_view> line;
         lines.consumed() < share.size() && (line = lines.next());) {
      for (bool& quoted : ends_quoted) quoted = ends_in_quotes(*line, delimiter, quoted);
    }
  });
  const auto shares = comm_.allgather(ends_quoted);
  bool quoted = false;
  for (int rank = 0; rank < comm_.rank(); ++rank) quoted = shares[rank][quoted ? 1 : 0];
  return quoted;
}

void TextFile::scan_gzipped(Position body, LineEnds ends, const Parse& parse, Scanned& scanned,
                            LineRelay& relay) {
  const auto consume = [&](Lines::Fill fill) {
    for (Lines lines(std::move(fill), ends); const auto line = lines.next();
         scanned.lines += 1 + lines.breaks())
      parse(*line);
  };
  const auto produce = [&] {
    GzipStream stream(path());
    stream.skip(body.offset);
    // The packed bytes tell how far the text has come, whose own length is not known.
    double fraction = 0;
    const auto fill = [&](std::span<char> into) {
      fraction = ratio(stream.packed_bytes_used(), file_.size());
      return stream.read(into);
    };
    const auto deal = [&](std::string_view line, Index breaks) {
      if (!relay.is_own(fraction)) {
        relay.pass(line);
        relay.pass({&terminator_, 1});
      } else if (relay.is_wanted()) {
        parse(line);
        scanned.lines += 1 + breaks;
      }
    };
    // Lines of filler wait, as runs of equal ones, until another line shows that they count.
    std::vector<std::pair<std::string, Index>> waiting;
    Lines lines(fill, ends);
    for (std::optional<std::string_view> line; relay.is_wanted() && (line = lines.next());) {
      if (!filler_.empty() && lines.breaks() == 0 &&
          line->find_first_not_of(filler_) == std::string_view::npos) {
        if (waiting.empty() || waiting.back().first != *line) waiting.emplace_back(*line, 0);
        ++waiting.back().second;
        continue;
      }
      for (auto& [text, count] : waiting) {
        while (count-- > 0) deal(text, 0);
      }
      waiting.clear();
      deal(*line, lines.breaks());
      last_line_ = line->substr(0, last_line_bytes);
    }
  };
  relay.run(produce, consume);
}

void TextFile::refuse_at(Index line, const LineError& error) const {
  refuse("{}, line {}{}: {}", path(), line,
         error.column > 0 ? fmt::format(", column {}", error.column) : "", error.what());
}

}  // namespace rowflock::io
