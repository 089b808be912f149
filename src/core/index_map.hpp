#pragma once

#include <bit>
#include <cstdint>
#include <utility>

#include "core/partition.hpp"

namespace rowflock {

/// Numbers keys 0, 1, 2, … in order of first appearance. Open addressing.
class IndexMap {
 public:
  Local number(Index key) {
    if (2 * keys_.size() >= slots_.size()) grow();
    Slot& slot = find(key);
    if (slot.number < 0) {
      slot = {static_cast<std::uint32_t>(key), static_cast<Local>(keys_.size())};
      keys_.push_back(key);
    }
    are_short_ = are_short_ && std::in_range<std::uint32_t>(key);
    return slot.number;
  }

  /// By number.
  const Buffer<Index>& keys() const { return keys_; }

 private:
  struct Slot {
    std::uint32_t low_bits;
    Local number;
  };

  Slot& find(Index key) {
    const auto low_bits = static_cast<std::uint32_t>(key);
    const auto holds_other = [&](Slot slot) {
      return slot.low_bits != low_bits ||
             (!(are_short_ && std::in_range<std::uint32_t>(key)) && keys_[slot.number] != key);
    };
    std::size_t at = (static_cast<std::uint64_t>(key) * 0x9e3779b97f4a7c15ULL) >> shift_;
    while (slots_[at].number >= 0 && holds_other(slots_[at])) at = (at + 1) & (slots_.size() - 1);
    return slots_[at];
  }

  void grow() {
    const std::size_t size = std::max<std::size_t>(1024, 2 * slots_.size());
    slots_ = Buffer<Slot>();
    slots_.assign(size, {0, -1});
    shift_ = 64 - std::countr_zero(size);
    for (Local i = 0; i < std::ssize(keys_); ++i)
      find(keys_[i]) = {static_cast<std::uint32_t>(keys_[i]), i};
  }

  Buffer<Slot> slots_;
  Buffer<Index> keys_;
  /// Whether the low bits are all of each key, so that a search need not look at the keys.
  bool are_short_ = true;
  int shift_ = 0;
};

}  // namespace rowflock
