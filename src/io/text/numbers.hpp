#pragma once

#include <fast_float/fast_float.h>

#include <bit>
#include <charconv>
#include <cmath>
#include <optional>
#include <string_view>

#include "rowflock/buffer.hpp"

namespace rowflock::io {

/// Reads a plain, finite number, and returns where it ends; or else null. `*end` must be readable.
inline const char* take_number(const char* at, const char* end, char decimal, double& value) {
  if (at == end) return nullptr;
  // Signs come at random, and the library's branch on them costs a seventh of the time.
  const bool negative = *at == '-';
  at += negative ? 1 : 0;
  if (*at == '-') return nullptr;
  double size = 0;
  const auto [stop, error] = fast_float::from_chars_advanced(
      at, end, size, fast_float::parse_options(fast_float::chars_format::general, decimal));
  value =
      std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) | std::uint64_t{negative} << 63U);
  return error == std::errc() && std::isfinite(size) ? stop : nullptr;
}

/// Likewise for an integer that is not negative.
inline const char* take_integer(const char* at, const char* end, Index& value) {
  const auto [stop, error] = std::from_chars(at, end, value);
  return error == std::errc() && value >= 0 ? stop : nullptr;
}

/// The whole of `text` as a plain number, which may be NaN or infinite.
std::optional<double> to_number(std::string_view text, char decimal = '.');
std::optional<Index> to_integer(std::string_view text);

/// The same for a number as a spreadsheet shows it: $1,234.50, 1.234,5 €, 12% or (5).
std::optional<double> to_shown_number(std::string_view text, char decimal);

/// Whether the text is such a number with either decimal mark.
bool is_number(std::string_view text);

bool has_currency(std::string_view text);

/// Whether the text has digits, and nothing that numbers are not written with, such as "1,2,3".
bool resembles_number(std::string_view text);

}  // namespace rowflock::io
