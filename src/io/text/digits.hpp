#pragma once

#include <array>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstdlib>

#include "storage/file.hpp"

// The usual numbers, read eight digits at a time, with few branches to mispredict. The text must be
// a line from Lines, whose end stops the digits and may be read past. What these turn down goes the
// general way, through to_number(), which rounds the same.

namespace rowflock::io {

/// Eight bytes of text, in which a digit stands as its value.
class Octet {
 public:
  explicit Octet(const char* at)
      : bytes_(load<std::uint64_t>(reinterpret_cast<const std::byte*>(at), std::endian::little) ^
               '0' * each) {}

  int leading_digits() const { return std::countr_zero(non_digits()) / 8; }

  /// Closes the gap that the first byte that is no digit leaves. `next` starts one byte later.
  void skip_first_non_digit(Octet next) {
    const std::uint64_t before = (non_digits() ^ (non_digits() - 1)) >> 8U;
    bytes_ = (bytes_ & before) | (next.bytes_ & ~before);
  }

  /// `value` with the first `count` digits appended.
  std::uint64_t appended_to(std::uint64_t value, int count) const {
    static constexpr std::array<std::uint64_t, 9> tens{
        1, 10, 100, 1000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000};
    // Drops the other bytes, then joins neighbours: digits, pairs, fours.
    std::uint64_t sums = bytes_ << (32 - 4 * count) << (32 - 4 * count);
    sums = (sums * (1 + (10 << 8)) >> 8U) & 0x00FF00FF00FF00FF;
    sums = (sums * (1 + (100 << 16)) >> 16U) & 0x0000FFFF0000FFFF;
    return value * tens[count] + (sums * (1 + (10'000ULL << 32U)) >> 32U);
  }

 private:
  static constexpr std::uint64_t each = 0x0101010101010101;

  std::uint64_t non_digits() const { return ((bytes_ + (128 - 10) * each) | bytes_) & 128 * each; }

  std::uint64_t bytes_;
};

/// Reads up to 24 digits, of which `first` starts and `rest` goes on, and returns how many.
/// `value` wraps around past 19.
[[gnu::always_inline]] inline int read_digits(Octet first, const char* rest, std::uint64_t& value) {
  const int count = first.leading_digits();
  value = first.appended_to(0, count);
  if (count < 8) return count;
  const Octet second(rest);
  const Octet third(rest + 8);
  const int more = second.leading_digits();
  const int last = third.leading_digits() & -(more / 8);
  value = third.appended_to(second.appended_to(value, more), last);
  return 8 + more + last;
}

/// Reads up to 18 digits, and moves `at` past them.
inline bool take_integer(const char*& at, Index& value) {
  std::uint64_t digits = 0;
  const int count = read_digits(Octet(at), at + 8, digits);
  at += count;
  value = static_cast<Index>(digits);
  return count > 0 && count <= 18;
}

__extension__ using Wide = unsigned __int128;

/// 10^e is `fraction`·2^`shift`, with the fraction's top bit set and its tail cut off.
struct PowerOfTen {
  static constexpr int most = 27;

  std::uint64_t fraction;
  int shift;
};

/// From 10^−27 to 10^27.
constexpr auto binary_powers = [] {
  std::array<PowerOfTen, 2 * PowerOfTen::most + 1> powers{};
  std::uint64_t five = 1;
  for (int e = 0; e <= PowerOfTen::most; ++e, five *= 5) {
    const int width = 64 - std::countl_zero(five);
    powers[PowerOfTen::most - e] = {static_cast<std::uint64_t>((Wide{1} << (63 + width)) / five),
                                    -e - 63 - width};
    powers[PowerOfTen::most + e] = {five << (64 - width), e + width - 64};
  }
  return powers;
}();

/// digits·10^exponent, unless it is too near halfway between two doubles for 64 bits to tell.
inline bool round_to_double(std::uint64_t digits, int exponent, double& value) {
  if (std::abs(exponent) > PowerOfTen::most) return false;
  const PowerOfTen power = binary_powers[PowerOfTen::most + exponent];
  const int zeros = std::countl_zero(digits | 1U);
  // Less than 2 below the true product, whose top bit is one of the first two.
  const auto product = static_cast<std::uint64_t>(Wide{digits << zeros} * power.fraction >> 64U);
  const std::uint64_t half = std::uint64_t{512} << (product >> 63U);
  const int scale = power.shift + 65 - zeros;
  value = static_cast<double>(static_cast<Index>(product >> 1U)) *
          std::bit_cast<double>(static_cast<std::uint64_t>(1023 + scale) << 52U);
  return ((product + 2 - half) & (2 * half - 1)) > 3;
}

/// What take_number() cannot do quickly.
[[gnu::noinline]] inline const char* take_rare_number(const char* at, const char* end, char decimal,
                                                      double& value) {
  const auto [stop, error] = std::from_chars(at, end, value);
  const bool other_mark = decimal != '.' && std::find(at, stop, '.') != stop;
  return error == std::errc() && std::abs(value) <= 1e308 && !other_mark ? stop : nullptr;
}

/// Reads a finite number, and returns where it ends; or else null.
[[gnu::always_inline]] inline const char* take_number(const char* start, const char* end,
                                                      char decimal, double& value) {
  const bool negative = *start == '-';
  const char* at = start + (negative ? 1 : 0);
  Octet first(at);
  const int whole = first.leading_digits();
  if (whole % 8 == 0) return take_rare_number(start, end, decimal, value);
  if (at[whole] == decimal) first.skip_first_non_digit(Octet(++at));
  std::uint64_t digits = 0;
  const int count = read_digits(first, at + 8, digits);
  int exponent = whole - count;
  at += count;
  if ((*at | 32) == 'e') {
    const bool falls = *++at == '-';
    at += falls || *at == '+' ? 1 : 0;
    Index power = 0;
    if (!take_integer(at, power) || power > 999) return nullptr;
    exponent += static_cast<int>(falls ? -power : power);
  }
  double size = 0;
  if (count < 8 && exponent == whole - count) {
    static constexpr std::array<double, 8> tens{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7};
    size = static_cast<double>(static_cast<Index>(digits)) / tens[-exponent];
  } else if (count > 19 || !round_to_double(digits, exponent, size)) {
    return take_rare_number(start, end, decimal, value);
  }
  value =
      std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) | std::uint64_t{negative} << 63U);
  return at;
}

}  // namespace rowflock::io
