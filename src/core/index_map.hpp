#pragma once

#include <bit>
#include <cstdint>

#include "core/partition.hpp"

namespace rowflock {

/// Numbers non-negative keys 0, 1, 2, … in order of first appearance. Open addressing.
class IndexMap {
 public:
  Local number(Index key) {
    if (2 * keys_.size() >= slots_.size()) grow();
    Slot& slot = find(key);
    if (slot.key < 0) {
      slot = {key, static_cast<Local>(keys_.size())};
      keys_.push_back(key);
    }
    return slot.number;
  }

  /// By number.
  const Buffer<Index>& keys() const { return keys_; }

 private:
  struct Slot {
    Index key;
    Local number;
  };

  Slot& find(Index key) {
    std::size_t at = (static_cast<std::uint64_t>(key) * 0x9e3779b97f4a7c15ULL) >> shift_;
    while (slots_[at].key >= 0 && slots_[at].key != key) at = (at + 1) & (slots_.size() - 1);
    return slots_[at];
  }

  void grow() {
    slots_.assign(std::max<std::size_t>(1024, 4 * slots_.size()), {-1, 0});
    shift_ = 64 - std::countr_zero(slots_.size());
    for (Local i = 0; i < std::ssize(keys_); ++i) find(keys_[i]) = {keys_[i], i};
  }

  Buffer<Slot> slots_;
  Buffer<Index> keys_;
  int shift_ = 0;
};

}  // namespace rowflock
