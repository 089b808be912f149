#include "io/text/numbers.hpp"
#include "core/exact_integer.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <string>

namespace rowflock::io {
namespace {

using namespace std::string_view_literals;
using Marks = std::span<const std::string_view>;

constexpr std::array spaces{" "sv, "\u00A0"sv, "\u2009"sv, "\u202F"sv};
constexpr std::array apostrophes{"'"sv, "’"sv};
constexpr std::array minus_signs{"-"sv, "−"sv};
constexpr std::array currencies{"US$"sv, "CA$"sv, "A$"sv,  "R$"sv,  "$"sv,   "€"sv,
                                "£"sv,   "¥"sv,   "￥"sv,  "₹"sv,   "₩"sv,   "₽"sv,
                                "₺"sv,   "₪"sv,   "USD"sv, "EUR"sv, "GBP"sv, "CHF"sv,
                                "JPY"sv, "CNY"sv, "kr."sv, "kr"sv,  "zł"sv,  "Kč"sv};

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

/// Returns the mark that it took, or an empty one.
std::string_view take_front(std::string_view& text, Marks marks) {
  for (const std::string_view mark : marks) {
    if (!text.starts_with(mark)) continue;
    text.remove_prefix(mark.size());
    return mark;
  }
  return {};
}

bool take_back(std::string_view& text, Marks marks) {
  const auto mark = std::ranges::find_if(marks, [&](auto end) { return text.ends_with(end); });
  if (mark != marks.end()) text.remove_suffix(mark->size());
  return mark != marks.end();
}

std::string_view take_digits(std::string_view& text) {
  const auto digits = text.substr(0, std::ranges::find_if_not(text, is_digit) - text.begin());
  text.remove_prefix(digits.size());
  return digits;
}

/// What a spreadsheet puts around the digits. Each sign may stand once.
struct Signs {
  int minus = 0;
  int currency = 0;
  int percent = 0;
};

Signs take_signs(std::string_view& text) {
  Signs signs;
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    take_front(text, spaces);
    take_back(text, spaces);
    if (text.size() > 2 && text.front() == '(' && text.back() == ')') {
      text = text.substr(1, text.size() - 2);
      ++signs.minus;
    }
    if (!take_front(text, currencies).empty() || take_back(text, currencies)) ++signs.currency;
    if (take_back(text, std::array{"%"sv})) ++signs.percent;
    if (text.find_first_of("0123456789") == std::string_view::npos) continue;
    if (!take_front(text, minus_signs).empty()) ++signs.minus;
  }
  return signs;
}

/// Takes the whole part of a number, and returns it without the marks that group its thousands.
std::optional<std::string> take_whole_part(std::string_view& text, char decimal) {
  std::string digits(take_digits(text));
  std::string_view rest = text;
  std::string_view mark = take_front(rest, std::array{decimal == '.' ? ","sv : "."sv});
  if (mark.empty()) mark = take_front(rest, spaces);
  if (mark.empty()) mark = take_front(rest, apostrophes);
  if (mark.empty()) return digits;
  if (digits.empty() || digits.size() > 3 || digits[0] == '0') return std::nullopt;
  while (!take_front(text, {&mark, 1}).empty()) {
    const std::string_view group = take_digits(text);
    const bool lakhs = mark == "," && group.size() == 2 && text.starts_with(mark);
    if (group.size() != 3 && !lakhs) return std::nullopt;
    digits += group;
  }
  return digits;
}

std::string_view without_plus(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  return text;
}

}  // namespace

std::optional<double> to_number(std::string_view text, char decimal) {
  text = without_plus(text);
  const char* const end = text.data() + text.size();
  double value = 0;
  // Out of range, the value is still set: to 0, or to an infinity.
  const auto [stop, error] = fast_float::from_chars_advanced(
      text.data(), end, value,
      fast_float::parse_options(fast_float::chars_format::general, decimal));
  return error != std::errc::invalid_argument && stop == end ? std::optional(value) : std::nullopt;
}

std::optional<Index> to_integer(std::string_view text) {
  text = without_plus(text);
  Index value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc()) return std::nullopt;
  if (end == text.data() + text.size()) return value;
  // Programs that keep everything as floats write 3 as 3.0 or 3e+00.
  return exact_integer(to_number(text).value_or(NAN));
}

std::optional<double> to_shown_number(std::string_view text, char decimal) {
  if (const auto plain = to_number(text, decimal)) return plain;
  constexpr std::size_t longest = 64;
  if (text.size() > longest) return std::nullopt;
  const Signs signs = take_signs(text);
  if (signs.minus > 1 || signs.currency + signs.percent > 1) return std::nullopt;
  if (signs.currency > 0 && text == "-") return 0.0;  // the accountants' zero
  text = without_plus(text);
  std::optional<std::string> plain = take_whole_part(text, decimal);
  if (!plain || (plain->empty() && !text.starts_with(decimal))) return std::nullopt;
  // Through the exponent, 12.3% is the very double that 0.123 is.
  const auto size = to_number(plain->append(text).append(signs.percent > 0 ? "e-2" : ""), decimal);
  return size && signs.minus > 0 ? -*size : size;
}

bool is_number(std::string_view text) {
  return to_shown_number(text, '.') || (!text.ends_with(',') && to_shown_number(text, ','));
}

bool has_currency(std::string_view text) {
  return take_signs(text).currency > 0;
}

bool resembles_number(std::string_view text) {
  take_signs(text);
  return std::ranges::any_of(text, is_digit) &&
         text.find_first_not_of("0123456789.,' \u00A0\u202F") == std::string_view::npos;
}

}  // namespace rowflock::io
