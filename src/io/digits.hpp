#pragma once

#include <array>
#include <bit>
#include <charconv>
#include <cstdint>
#include <limits>

#include "storage/file.hpp"

// The usual numbers, read eight digits at a time, with few branches to mispredict. The text must be
// a line from Lines, whose end stops the digits and may be read past. What these turn down goes the
// general way, through to_number(), which rounds the same.

namespace rowflock::io {

/// 1, 10, 100, …
template <class T, std::size_t Count>
constexpr std::array<T, Count> powers_of_ten = [] {
  std::array<T, Count> powers{1};
  for (std::size_t i = 1; i < Count; ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

/// Appends the digits at `at` to `value`, which wraps around past 19 of them. Returns how many.
inline int take_digits(const char*& at, std::uint64_t& value) {
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  const char* const start = at;
  for (int count = 8; count == 8; at += count) {
    std::uint64_t word =
        load<std::uint64_t>(reinterpret_cast<const std::byte*>(at), std::endian::little) ^
        '0' * each_byte;
    count = std::countr_zero(((word + (128 - 10) * each_byte) | word) & 128 * each_byte) / 8;
    // Drops the other bytes, then joins neighbours: digits, pairs, fours.
    word = word << (32 - 4 * count) << (32 - 4 * count);
    word = (word * 10 + (word >> 8U)) & 0x00FF00FF00FF00FF;
    word = (word * 100 + (word >> 16U)) & 0x0000FFFF0000FFFF;
    value = value * powers_of_ten<std::uint64_t, 9>[count] +
            ((word * 10'000 + (word >> 32U)) & 0xFFFFFFFF);
  }
  return static_cast<int>(at - start);
}

/// Reads up to 18 digits, and moves `at` past them.
inline bool take_integer(const char*& at, Index& value) {
  std::uint64_t digits = 0;
  const int count = take_digits(at, digits);
  value = static_cast<Index>(digits);
  return count > 0 && count <= 18;
}

/// digits·10^exponent, if one operation on exact operands rounds it correctly.
inline bool scale_exactly(std::uint64_t digits, int exponent, bool few_digits, double& value) {
  const auto scaled = [&]<class T>(T number, const auto& powers) {
    return exponent > 0 ? number * powers[exponent] : number / powers[-exponent];
  };
  if (few_digits && std::abs(exponent) <= 22) {
    value = scaled(static_cast<double>(static_cast<Index>(digits)), powers_of_ten<double, 23>);
    return true;
  }
  if (std::numeric_limits<long double>::digits != 64 || std::abs(exponent) > 27) return false;
  const long double wide = scaled(static_cast<long double>(digits), powers_of_ten<long double, 28>);
  value = static_cast<double>(wide);
  // Rounding twice goes wrong only from halfway between two doubles.
  return (load<std::uint64_t>(reinterpret_cast<const std::byte*>(&wide), std::endian::native) &
          0x7FFU) != 0x400;
}

/// Reads a finite number, and moves `at` past it. On failure, `at` is anywhere in the line.
inline bool take_number(const char*& at, char decimal, double& value) {
  const char* const start = at;
  const bool negative = *at == '-';
  at += negative ? 1 : 0;
  std::uint64_t digits = 0;
  int count = take_digits(at, digits);
  if (count == 0) return false;
  int exponent = 0;
  if (*at == decimal) {
    if (digits == 0 && count == 1) count = 0;
    exponent = -take_digits(++at, digits);
    count -= exponent;
  }
  if (*at == 'e' || *at == 'E') {
    const bool falls = *++at == '-';
    at += falls || *at == '+' ? 1 : 0;
    Index power = 0;
    if (!take_integer(at, power) || power > 999) return false;
    exponent += static_cast<int>(falls ? -power : power);
  }
  if (count > 19 || !scale_exactly(digits, exponent, count <= 14, value)) {
    const auto [stop, error] = std::from_chars(start, at, value);
    return error == std::errc() && stop == at;
  }
  value =
      std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) | std::uint64_t{negative} << 63U);
  return true;
}

}  // namespace rowflock::io
