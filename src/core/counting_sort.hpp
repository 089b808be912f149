#pragma once

#include <algorithm>
#include <numeric>

#include "core/partition.hpp"

namespace rowflock {

/// Groups items 0 … count − 1 by `bucket_of(item)`, keeping their order: calls `place(item,
/// position)` for each, and returns where each bucket starts, followed by `count`.
template <class BucketOf, class Place>
Buffer<Index> counting_sort(Index count, Index n_buckets, BucketOf bucket_of, Place place) {
  Buffer<Index> starts(n_buckets + 2, 0);
  for (Index item = 0; item < count; ++item) ++starts[bucket_of(item) + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (Index item = 0; item < count; ++item) place(item, starts[bucket_of(item) + 1]++);
  starts.pop_back();
  return starts;
}

/// The positions of non-negative `keys` in ascending order of key; stable.
template <class Key>
Buffer<Local> radix_order(const Buffer<Key>& keys) {
  constexpr int digit_bits = 11;
  const Key largest = keys.empty() ? 0 : std::ranges::max(keys);
  Buffer<Local> order = iota(std::ssize(keys));
  Buffer<Local> next(order.size());
  for (int shift = 0; shift < 8 * int{sizeof(Key)} && largest >> shift > 0; shift += digit_bits) {
    counting_sort(
        std::ssize(keys), 1 << digit_bits,
        [&](Index i) { return (keys[order[i]] >> shift) & ((1 << digit_bits) - 1); },
        [&](Index i, Index position) { next[position] = order[i]; });
    order.swap(next);
  }
  return order;
}

}  // namespace rowflock
