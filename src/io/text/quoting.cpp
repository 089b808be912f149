#include "io/text/quoting.hpp"

#include <algorithm>

#include "io/text/numbers.hpp"

namespace rowflock::io {
namespace {

constexpr std::size_t none = std::string_view::npos;

/// The position of the first quote from `from` on that is not doubled.
std::size_t closing_quote(std::string_view text, std::size_t from) {
  std::size_t at = text.find('"', from);
  while (at != none && text.substr(at).starts_with("\"\"")) at = text.find('"', at + 2);
  return at;
}

bool ends_cell(char c, char delimiter) {
  return delimiter == blanks ? is_blank(c) : c == delimiter;
}

/// A quote elsewhere, as in 5" disk, is an ordinary character.
bool starts_cell(std::string_view line, std::size_t at, char delimiter) {
  while (at > 0 && is_blank(line[at - 1]) && !ends_cell(line[at - 1], delimiter)) --at;
  return at == 0 || ends_cell(line[at - 1], delimiter);
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

bool split_cells(std::string_view record, char delimiter, Cells& cells) {
  cells.clear();
  const auto is_end = [&](char c) { return ends_cell(c, delimiter); };
  const auto is_padding = [&](char c) {
    return is_blank(c) && (delimiter == blanks || !is_end(c));
  };
  while (true) {
    while (!record.empty() && is_padding(record.front())) record.remove_prefix(1);
    if (delimiter == blanks && record.empty()) return true;
    const std::size_t close = record.starts_with('"') ? closing_quote(record, 1) : 0;
    if (close == none) return false;
    const std::size_t length =
        std::find_if(record.begin() + close, record.end(), is_end) - record.begin();
    const std::string_view cell = trim(record.substr(0, length));
    const bool quoted = close > 0 && close + 1 == cell.size();
    // A stray quote has run on to the next one, over rows that would be lost.
    if (close > 0 && !quoted && cell.find_first_of("\r\n") != none) return false;
    cells.push_back(quoted ? trim(cell.substr(1, close - 1)) : cell);
    if (length == record.size()) return true;
    record.remove_prefix(length + 1);
  }
}

bool ends_in_quotes(std::string_view line, char delimiter, bool starts_in_quotes) {
  if (!starts_in_quotes && line.starts_with("# ")) return false;
  for (std::size_t at = 0;; ++at) {
    at = starts_in_quotes ? closing_quote(line, at) : line.find('"', at);
    if (at == none) return starts_in_quotes;
    starts_in_quotes = !starts_in_quotes && starts_cell(line, at, delimiter);
  }
}

bool needs_guard(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of('\''), text.size()));
  return text.find_first_of("=+-@\t\r") == 0 && !to_number(text);
}

std::string cell_text(std::string_view cell) {
  if (cell.starts_with('\'') && needs_guard(cell)) cell.remove_prefix(1);
  std::string text(cell);
  for (std::size_t at = text.find("\"\""); at != none; at = text.find("\"\"", at + 1))
    text.erase(at, 1);
  return text;
}

}  // namespace rowflock::io
