#include "io/text/fields.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>

#include "io/text/digits.hpp"

namespace rowflock::io {
namespace {

std::string_view without_plus(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  return text;
}

[[noreturn]] void reject_word(std::string_view word, std::string_view what) {
  if (word.empty()) reject("the line ends where {} should be", what);
  reject("expected {}, found {}", what, excerpt(word));
}

/// The position of the quote that closes a field opened at `line[0]`.
std::size_t closing_quote(std::string_view line) {
  std::size_t at = line.find('"', 1);
  while (at != std::string_view::npos && line.substr(at).starts_with("\"\"")) {
    at = line.find('"', at + 2);
  }
  return at;
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string excerpt(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 40);
  const auto continues_character = [](char c) {
    return (static_cast<unsigned char>(c) >> 6U) == 2;
  };
  while (length > 0 && length < text.size() && continues_character(text[length])) --length;
  std::string shown(text.substr(0, length));
  std::ranges::replace_if(
      shown, [](unsigned char c) { return std::iscntrl(c) != 0; }, '?');
  return fmt::format("'{}{}'", shown, length < text.size() ? "…" : "");
}

std::optional<double> to_number(std::string_view text, char decimal) {
  std::string with_point;
  if (decimal != '.') {
    if (text.find('.') != std::string_view::npos) return std::nullopt;
    with_point = text;
    std::ranges::replace(with_point, decimal, '.');
    text = with_point;
  }
  text = without_plus(text);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::invalid_argument || end != text.data() + text.size()) return std::nullopt;
  if (error == std::errc::result_out_of_range) {
    return text.find('-', 1) != std::string_view::npos ? 0
                                                       : std::numeric_limits<double>::infinity();
  }
  return value;
}

std::optional<Index> to_integer(std::string_view text) {
  text = without_plus(text);
  Index value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const std::string_view rest(end, text.data() + text.size());
  if (error != std::errc()) return std::nullopt;
  if (rest.empty()) return value;
  // Programs that keep everything as floats write 3 as 3.0 or 3e+00.
  const std::optional<double> number = to_number(text);
  if (!number || !(std::abs(*number) < 0x1p53) || *number != std::floor(*number))
    return std::nullopt;
  return static_cast<Index>(*number);
}

bool split_fields(std::string_view line, char delimiter, std::vector<std::string_view>& fields) {
  fields.clear();
  const bool on_blanks = delimiter == ' ';
  const auto ends_field = [&](char c) { return on_blanks ? is_blank(c) : c == delimiter; };
  const auto is_padding = [&](char c) { return is_blank(c) && (on_blanks || c != delimiter); };
  while (true) {
    while (!line.empty() && is_padding(line.front())) line.remove_prefix(1);
    if (on_blanks && line.empty()) return true;
    const std::size_t close = line.starts_with('"') ? closing_quote(line) : 0;
    if (close == std::string_view::npos) return false;
    const std::size_t length =
        std::find_if(line.begin() + close, line.end(), ends_field) - line.begin();
    const std::string_view field = trim(line.substr(0, length));
    const bool quoted = close > 0 && close + 1 == field.size();
    fields.push_back(quoted ? trim(field.substr(1, close - 1)) : field);
    if (length == line.size()) return true;
    line.remove_prefix(length + 1);
  }
}

std::string unescape(std::string_view field) {
  std::string text;
  for (std::size_t i = 0; i < field.size(); ++i) {
    text += field[i];
    if (field.substr(i).starts_with("\"\"")) ++i;
  }
  return text;
}

std::string_view Words::word() {
  const std::string_view found =
      rest_.substr(0, std::ranges::find_if(rest_, is_blank) - rest_.begin());
  rest_.remove_prefix(found.size());
  skip_blanks();
  return found;
}

bool Words::ends_word_at(const char* at) {
  const auto length = static_cast<std::size_t>(at - rest_.data());
  if (length < rest_.size() && !is_blank(*at)) return false;
  rest_.remove_prefix(length);
  skip_blanks();
  return true;
}

Index Words::integer(std::string_view what) {
  const char* at = rest_.data();
  if (Index plain = 0; take_integer(at, plain) && ends_word_at(at)) return plain;
  const std::string_view found = word();
  const std::optional<Index> value = to_integer(found);
  if (!value || *value < 0) reject_word(found, what);
  return *value;
}

double Words::number(std::string_view what) {
  double plain = 0;
  const char* const stop = take_number(rest_.data(), rest_.data() + rest_.size(), '.', plain);
  if (stop != nullptr && ends_word_at(stop)) return plain;
  const std::string_view found = word();
  const std::optional<double> value = to_number(found);
  if (!value || !std::isfinite(*value)) reject_word(found, what);
  return *value;
}

Index Words::index(std::string_view what, Index limit) {
  const Index value = integer(what);
  if (value < 1 || value > limit) reject("{} must lie from 1 to {}, and is {}", what, limit, value);
  return value - 1;
}

void Words::expect_end() {
  if (!done()) reject("expected the end of the line, found {}", excerpt(rest_));
}

}  // namespace rowflock::io
