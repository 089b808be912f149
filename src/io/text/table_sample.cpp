#include "io/text/table_sample.hpp"

#include <map>

#include "io/text/fields.hpp"

namespace rowflock::io {

bool is_missing(std::string_view field) {
  const std::string word = lower_case(field);
  for (const char* mark : {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-"}) {
    if (word == mark) return true;
  }
  return false;
}

bool is_numeric(std::string_view field) {
  return to_number(field, '.') || to_number(field, ',');
}

bool is_meant_as_number(std::string_view field) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  if (field.starts_with("−") || field.starts_with("€")) field.remove_prefix(3);
  if (field.starts_with('-') || field.starts_with('(')) field.remove_prefix(1);
  return is_numeric(field) ||
         (std::ranges::any_of(field, is_digit) &&
          field.find_first_not_of("0123456789.,' $%)\u00A0\u202F€£") == std::string_view::npos);
}

bool names_ids(std::string_view name) {
  const std::string word = lower_case(name);
  return word == "id" || word == "index" || word == "unnamed: 0";
}

bool is_comment(std::string_view line) {
  line = trim(line);
  constexpr std::array spreadsheet_errors{"#N/A",  "#DIV/0!", "#VALUE!", "#REF!",
                                          "#NUM!", "#NAME?",  "#NULL!"};
  return line.starts_with('#') && std::ranges::none_of(spreadsheet_errors, [&](const char* error) {
           return line.starts_with(error);
         });
}

std::vector<Line> sample_lines(const TextFile& file) {
  std::vector<Line> lines;
  std::vector<Line> comments;
  Index bytes = 0;
  file.read_head([&](std::string_view text, Position start) {
    if (!lines.empty() && lines.back().start.line + 1 == start.line) lines.back().next = start;
    if (trim(text).empty()) return true;
    auto& kind = is_comment(text) ? comments : lines;
    if (kind.size() < 200) kind.push_back({std::string(text), start, start});
    bytes += std::ssize(text);
    return lines.size() < 200 && (bytes < (4 << 20) || lines.size() < 4);
  });
  return lines.empty() ? comments : lines;
}

Reading::Reading(const std::vector<Line>& lines, char separator) : delimiter(separator) {
  std::map<std::size_t, std::array<Index, 3>> by_width;
  Index most = 0;
  for (const Line& line : lines) {
    Row row{{}, line.start};
    row.quotes_close = split_fields(line.text, delimiter, row.fields);
    const Index empty = std::ranges::count(row.fields, "");
    const Index numbers = std::ranges::count_if(row.fields, is_meant_as_number);
    if (numbers > 0) {
      auto& [count, numeric, filled] = by_width[row.fields.size()];
      numeric += std::ranges::count_if(row.fields, is_numeric);
      filled += std::ssize(row.fields) - empty;
      if (++count >= most) std::tie(most, width) = std::pair(count, row.fields.size());
    }
    rows.push_back(std::move(row));
  }
  if (most == 0) return;
  const auto [count, numeric, filled] = by_width[width];
  numeric_share = (static_cast<double>(numeric) + 0.01) / static_cast<double>(filled);
  if (2 * count < std::ssize(lines) && lines.size() > 20) numeric_share /= 100;
}

Reading best_reading(const std::vector<Line>& lines, const ReadOptions& options) {
  // A semicolon, tab or bar between numbers is always a delimiter; a comma may be a decimal mark,
  // and a space may be part of a name.
  for (const char delimiter : {'\t', ';', '|'}) {
    Reading reading(lines, delimiter);
    const Reading blanks(lines, ' ');
    const bool only_pads = delimiter == '\t' && blanks.numeric_share > reading.numeric_share;
    if (reading.width > 1 && !only_pads) return reading;
  }
  Reading commas(lines, ',');
  Reading blanks(lines, ' ');
  if (blanks.width > 1 &&
      (commas.width < 2 || blanks.numeric_share > commas.numeric_share + 0.01)) {
    return blanks;
  }
  return options.decimal == ',' && commas.width == 2 ? blanks : commas;
}

}  // namespace rowflock::io
