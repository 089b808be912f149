#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "core/partition.hpp"

namespace rowflock {

/// The SplitMix64 finalizer: a bijection in which every input bit affects every output bit.
constexpr std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebULL;
  return x ^ (x >> 31U);
}

/// Counter-based random numbers. Draw i depends on the seed and on i alone, so with global row
/// numbers as counters it does not matter which rank asks.
class Random {
 public:
  explicit constexpr Random(std::uint64_t seed) : key_(scramble(seed + stride)) {}

  /// An independent family of draws.
  constexpr Random stream(Index name) const { return Random(~bits(name)); }

  constexpr std::uint64_t bits(Index i) const {
    return scramble(key_ + static_cast<std::uint64_t>(i) * stride);
  }

  /// Uniform on the open interval (0, 1).
  constexpr double uniform(Index i) const {
    return (static_cast<double>(static_cast<std::int64_t>(bits(i) >> 12U)) + 0.5) * 0x1p-52;
  }

  /// Uniform on 0 … bound − 1.
  constexpr Index below(Index i, Index bound) const {
    return static_cast<Index>(bits(i) % static_cast<std::uint64_t>(bound));
  }

  /// Standard normal. Uses up counters 2i and 2i + 1.
  double normal(Index i) const {
    return std::sqrt(-2 * std::log(uniform(2 * i))) *
           std::cos(2 * std::numbers::pi * uniform(2 * i + 1));
  }

  /// 0 … count − 1 in random order.
  Buffer<Local> permutation(Index count) const {
    Buffer<Local> order = iota(count);
    for (Index i = count - 1; i > 0; --i) std::swap(order[i], order[below(i, i + 1)]);
    return order;
  }

 private:
  static constexpr std::uint64_t stride = 0x9e3779b97f4a7c15ULL;
  std::uint64_t key_;
};

}  // namespace rowflock
