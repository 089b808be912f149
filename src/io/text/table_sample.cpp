#include "io/text/table_sample.hpp"
#include "core/text.hpp"
#include "io/text/numbers.hpp"

namespace rowflock::io {
namespace {

constexpr Index sampled_records = 200;
/// Leaves room for cells of many lines.
constexpr Index most_lines = 10 * sampled_records;
/// Very wide rows are sampled more sparingly.
constexpr Index most_bytes = 4 << 20;
constexpr Index fewest_lines = 4;

}  // namespace

CellKind kind_of(std::string_view cell) {
  if (const auto plain = to_number(cell))
    return std::isnan(*plain) ? CellKind::missing : CellKind::number;
  if (is_number(cell)) return CellKind::number;
  return is_one_of(cell, {"", "na", "n/a", "#n/a", "null", "none", "?", "-"}) ? CellKind::missing
                                                                              : CellKind::word;
}

bool starts_as_comment(std::string_view line, std::string_view marks) {
  line = trim(line);
  constexpr std::array spreadsheet_errors{"#N/A",  "#DIV/0!", "#VALUE!", "#REF!",
                                          "#NUM!", "#NAME?",  "#NULL!"};
  const auto starts_with = [&](const char* error) { return line.starts_with(error); };
  return !line.empty() && marks.find(line[0]) != std::string_view::npos &&
         std::ranges::none_of(spreadsheet_errors, starts_with);
}

bool has_lone_mark(std::string_view line) {
  line = trim(line);
  const std::size_t after = line.find_first_not_of(line[0]);
  return after == std::string_view::npos || is_blank(line[after]);
}

void Record::cut(char delimiter) {
  quotes_close = split_cells(text, delimiter, cells);
  kinds.resize(cells.size());
  std::ranges::transform(cells, kinds.begin(), kind_of);
}

std::vector<std::string> Record::texts() const {
  std::vector<std::string> plain(cells.size());
  std::ranges::transform(cells, plain.begin(), cell_text);
  return plain;
}

TableSample::TableSample(const TextFile& file, std::string_view comment_marks,
                         const Shorten& shorten)
    : comment_marks_(comment_marks) {
  Index filled = 0;
  Index quoted = 0;
  end_ = file.read_head([&](std::string_view line, Position start) {
    if (shorten) line = shorten(line);
    lines_.push_back({{std::ssize(text_), std::ssize(text_) + std::ssize(line)}, start});
    text_.append(line).push_back('\n');
    if (!trim(line).empty() && !starts_as_comment(line, comment_marks)) ++filled;
    if (line.find('"') != std::string_view::npos) ++quoted;
    is_whole_file_ = filled < (quoted > 0 ? most_lines : sampled_records) &&
                     (std::ssize(text_) < most_bytes || start.line < fewest_lines);
    return is_whole_file_;
  });
}

Records TableSample::records(char delimiter) const {
  const auto text_of = [&](Index begin, Index end) {
    return std::string_view(text_).substr(begin, end - begin);
  };
  Records records;
  Index unmarked = 0;
  for (auto line = lines_.begin(); line != lines_.end() && unmarked < sampled_records;) {
    const auto first = line;
    bool open = false;
    do {
      open = ends_in_quotes(text_of(line->bytes.begin, line->bytes.end), delimiter, open);
    } while (++line != lines_.end() && open);
    if (open && !is_whole_file_ && !records.empty()) break;
    Record record{text_of(first->bytes.begin, line[-1].bytes.end), first->start,
                  line != lines_.end() ? line->start : end_};
    if (trim(record.text).empty()) continue;
    record.marked_as_comment = starts_as_comment(record.text, comment_marks_);
    unmarked += record.marked_as_comment ? 0 : 1;
    record.cut(delimiter);
    records.push_back(std::move(record));
  }
  return records;
}

Records typical_records(Records records, std::optional<bool> comments) {
  if (comments == false) return records;
  const auto first_plain = std::ranges::find(records, false, &Record::marked_as_comment);
  if (first_plain != records.end()) records.erase(records.begin(), first_plain);
  std::erase_if(records, [&](const Record& record) {
    return record.marked_as_comment && (comments || has_lone_mark(record.text));
  });
  return records;
}

}  // namespace rowflock::io
