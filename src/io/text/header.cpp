#include "io/text/header.hpp"

#include <ranges>
#include <set>

#include "core/text.hpp"
#include "io/text/words.hpp"

namespace rowflock::io {
namespace {

std::string_view without_mark(std::string_view line) {
  line = trim(line);
  return line.substr(std::min(line.find_first_not_of("#%"), line.size()));
}

/// The sampled lines of a table, without its comments.
class Table {
 public:
  using Line = Records::const_iterator;

  Table(Records records, char delimiter, const Roles& types, std::optional<bool> comments)
      : lines_(std::move(records)), delimiter_(delimiter), types_(types) {
    std::erase_if(lines_, [&](const Record& line) {
      if (!line.marked_as_comment || comments) return line.marked_as_comment && *comments;
      return line.cells.size() != types.size() ||
             classify_marked(line, types, delimiter) < Marked::row;
    });
  }

  Line begin() const { return lines_.begin(); }
  Line end() const { return lines_.end(); }

  /// The first row from `from` on, good or damaged.
  Line find_row(Line from) const {
    return std::find_if(from, end(), [&](const Record& line) {
      if (is_names(line) || line.is_bare()) return false;
      if (line.count(CellKind::number) == std::ssize(line.cells)) return true;
      const auto is_missing_mark = [](std::string_view cell) {
        return !cell.empty() && kind_of(cell) == CellKind::missing;
      };
      return line.cells.size() == types_.size() &&
             (count_features(line, types_, CellKind::number) > 0 ||
              std::ranges::any_of(line.cells, is_missing_mark));
    });
  }

  /// The row of names, or end(). A title such as "Year,2024" looks like a damaged row, so the
  /// search goes on up to the first complete one.
  Line find_names() const {
    const auto is_complete = [&](const Record& line) {
      return !is_names(line) && line.cells.size() == types_.size() &&
             count_features(line, types_, CellKind::number) ==
                 std::ranges::count(types_, Role::number);
    };
    const auto names_above = [&](Line limit) {
      const auto last = std::find_if(std::make_reverse_iterator(limit), lines_.rend(),
                                     [&](const Record& line) { return is_names(line); });
      return last == lines_.rend() || find_row(last.base()) == end() ? end()
                                                                     : best_names(last.base() - 1);
    };
    const auto names = names_above(find_row(begin()));
    const auto complete = std::ranges::find_if(lines_, is_complete);
    return names != end() || complete == end() ? names : names_above(complete);
  }

  /// Whether a line between the header and the rows is units or a rule, and not a damaged row.
  bool is_ornament(const Record& line) const {
    const bool only_words = line.count(CellKind::word) == std::ssize(line.cells);
    return line.is_bare() || is_names(line) || (only_words && delimiter_ == blanks);
  }

  bool is_names(const Record& line) const {
    const auto is_filled = [](std::string_view cell) { return !cell.empty(); };
    const auto filled_up_to = static_cast<std::size_t>(
        line.cells.rend() - std::ranges::find_if(std::views::reverse(line.cells), is_filled));
    if (filled_up_to > types_.size() || line.count(CellKind::word) == 0) return false;
    // Years make numeric names, but no row of data starts with the word "id".
    if (line.count(CellKind::number) > 0 &&
        !is_id_name(line.marked_as_comment ? without_mark(line.cells[0]) : line.cells[0]))
      return false;
    if (line.cells.size() < types_.size())
      return omits_row_names(line, lines_, delimiter_, types_.size(), types_[0] == Role::text);
    const bool is_padded_title =
        filled_up_to == 1 && std::ranges::count(types_, Role::empty) + 1 < std::ssize(types_);
    return !is_padded_title && count_features(line, types_, CellKind::missing) <
                                   std::ranges::count(types_, Role::number);
  }

 private:
  /// Of adjacent lines of words, the names: not a title or groups above them, nor units below.
  Line best_names(Line last) const {
    const auto merit = [](const Record& line) {
      std::set<std::string_view> distinct;
      for (const std::string_view cell : line.cells) {
        if (cell.find_first_of("([-=") != 0 && !cell.empty()) distinct.insert(cell);
      }
      const bool is_prose =
          line.text.find(", ") != std::string_view::npos && !line.text.starts_with('"');
      return std::tuple(std::ranges::any_of(line.cells, is_id_name), distinct.size(), !is_prose);
    };
    // Words with blanks between, and pairs such as "Author,Ann", are common in titles.
    const bool upper_wins_ties = delimiter_ != blanks && types_.size() > 2;
    auto best = last;
    for (auto line = last;
         line != begin() && is_names(line[-1]) && line[-1].next.line == line->start.line;) {
      --line;
      if (line->cells.size() < best->cells.size()) break;
      if (upper_wins_ties ? merit(*line) >= merit(*best) : merit(*line) > merit(*best)) best = line;
    }
    return best;
  }

  Records lines_;
  char delimiter_;
  const Roles& types_;
};

/// Whether the row repeats the header of an earlier file, whose names may have been numbers.
bool repeats_names(const Record& row, const ReadOptions& options) {
  if (!options.like || options.like->names.size() < 2) return false;
  const std::vector<std::string>& names = options.like->names;
  return std::ranges::contains_subrange(row.cells, names) &&
         row.count(CellKind::number) == std::ranges::count_if(names, is_number);
}

std::vector<std::string> names_in(const Record& header, std::size_t width) {
  std::vector<std::string> names = header.texts();
  if (header.marked_as_comment) names[0] = trim(without_mark(names[0]));
  if (names.size() + 1 == width) names.emplace(names.begin());
  names.resize(width);
  return names;
}

Heading below_names(const Table& table, Table::Line names, const Roles& types,
                    const ReadOptions& options) {
  Heading heading{names_in(*names, types.size()), names->next};
  if (names != table.begin() && table.is_names(names[-1]) &&
      names[-1].next.line == names->start.line)
    heading.skipped_line = names[-1].start.line;
  // Units cannot be told from a row without values, and dropping keeps the place of either.
  for (auto line = names + 1;
       options.missing == Missing::refuse && line != table.end() && table.is_ornament(*line);
       ++line) {
    heading.skipped_line = line->start.line;
    heading.body = line->next;
  }
  return heading;
}

/// "x" above 1,5 is a title above two columns, or the name of one.
void refuse_lone_name(const TextFile& file, const Record& above, const Record& row) {
  if (above.cells.size() != 1 || above.next.line != row.start.line || row.cells.size() != 2 ||
      !to_number(row.text, ',') || row.text.find(',') == std::string_view::npos)
    return;
  refuse(
      "{} has one name above what may be two columns, or one with decimal commas; name both, or "
      "pass `decimal = ,`",
      file.path());
}

}  // namespace

bool omits_row_names(const Record& header, std::span<const Record> records, char delimiter,
                     std::size_t width, bool rows_start_with_text) {
  if (header.cells.size() + 1 != width) return false;
  Index previous = -1;
  bool quoted = true;
  bool ascending = true;
  bool counting = true;
  for (const Record& row : records) {
    if (row.start.line <= header.start.line || row.cells.size() != width) continue;
    const Index number = to_integer(row.cells[0]).value_or(-1);
    quoted = quoted && row.text.starts_with('"');
    ascending = ascending && number > previous;
    counting = counting && number == std::max<Index>(previous, 0) + 1;
    previous = number;
  }
  // Any title has words enough to pass for such a header, so more is asked of those tables.
  if (quoted || width == 2) return quoted;
  return delimiter == blanks ? counting : ascending || rows_start_with_text;
}

std::vector<std::string> commented_names(const Records& records, Position body, char delimiter,
                                         std::size_t width) {
  std::vector<std::string> names;
  for (const Record& record : records) {
    if (record.start.line >= body.line) break;
    if (!record.marked_as_comment || width < 2) continue;
    // savetxt leaves it to its user to separate the names, who often takes commas.
    for (const char separator : {delimiter, ','}) {
      Record header{without_mark(record.text), {}, {}};
      header.cut(separator);
      const auto is_name = [](std::string_view cell) {
        return cell.find_first_not_of("-=*#") != std::string_view::npos && !cell.ends_with(':') &&
               !cell.ends_with(',') && cell[0] != '(' && cell[0] != '[';
      };
      if (header.cells.size() != width ||
          !std::all_of(header.cells.begin() + 1, header.cells.end(), is_name) ||
          header.cells[0].ends_with(':'))
        continue;
      const auto is_prose = [](std::string_view word) {
        return is_one_of(word,
                         {"of", "by", "the", "for", "with", "and", "in", "on", "at", "is", "are"});
      };
      if (separator == blanks && std::ranges::any_of(header.cells, is_prose)) continue;
      if (header.count(CellKind::number) > 0 && !is_id_name(header.cells[0])) continue;
      names = header.texts();
      break;
    }
  }
  return names;
}

std::optional<Heading> find_heading(const TextFile& file, const Records& records, char delimiter,
                                    const Roles& types, const ReadOptions& options) {
  const Table table(records, delimiter, types, options.comments);
  const auto names = table.find_names();
  const auto first = table.find_row(names != table.end() ? names : table.begin());
  for (auto line = table.begin(); line != first; ++line) {
    if (!line->quotes_close) file.refuse_at(line->start.line, LineError(open_quote));
  }
  if (first == table.end()) return std::nullopt;
  if (names != table.end())
    return options.header == false ? Heading{{}, names->start}
                                   : below_names(table, names, types, options);

  Heading heading{{}, first->start};
  if (first != table.begin() && !first[-1].is_bare()) {
    if (delimiter == ',' && !options.delimiter && !options.decimal)
      refuse_lone_name(file, first[-1], *first);
    heading.skipped_line = first[-1].start.line;
  }
  if (options.header == false) return heading;
  const FirstRow verdict = judge_first_row({first, table.end()}, types);
  if (options.comments != true)
    heading.names = commented_names(records, first->start, delimiter, types.size());
  const bool is_told = options.header == true || repeats_names(*first, options);
  if (heading.names.empty() ? !is_told && verdict == FirstRow::data
                            : !is_told || verdict == FirstRow::data)
    return heading;
  heading.names = names_in(*first, types.size());
  heading.body = first->next;
  heading.header_line = first->start.line;
  if (!is_told) heading.numeric_row = verdict;
  return heading;
}

}  // namespace rowflock::io
