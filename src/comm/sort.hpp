#pragma once

#include <algorithm>
#include <utility>

#include "comm/strings.hpp"
#include "core/random.hpp"

namespace rowflock {

template <class Key>
Buffer<Key> concatenate(const Comm& comm, const Buffer<Key>& mine) {
  return comm.concatenate(mine);
}

template <class Key>
Buffer<Key> send(const Comm& /*comm*/, const Shuffle& shuffle, const Buffer<Key>& mine) {
  return shuffle.send(mine.data());
}

template <class Keys>
struct Ordering {
  /// For each of this rank's keys, how many different keys are smaller.
  Buffer<Index> positions;
  /// This rank's stretch of the different keys, in ascending order over the ranks.
  Keys sorted;
};

/// Sample sort of a Buffer, or of Strings. Collective.
template <class Keys>
Ordering<Keys> order_keys(const Comm& comm, const Keys& keys) {
  using Key = Keys::value_type;
  const Index samples_wanted = 64 * Index{comm.size()};
  const Index stride = std::max<Index>(1, comm.sum(std::ssize(keys)) / samples_wanted);
  Keys samples;
  for (Index i = 0; i < ceil_div(std::ssize(keys), stride); ++i) {
    samples.push_back(keys[Random(comm.rank()).below(i, std::ssize(keys))]);
  }
  samples = concatenate(comm, samples);
  std::ranges::sort(samples);
  std::vector<Key> splitters;
  for (int rank = 1; rank < comm.size() && !samples.empty(); ++rank) {
    splitters.push_back(samples[samples.size() * rank / comm.size()]);
  }

  const Shuffle shuffle(comm, std::ssize(keys), [&](Index i) {
    return std::ranges::upper_bound(splitters, keys[i]) - splitters.begin();
  });
  Buffer<std::pair<Key, Index>> arrivals;
  arrivals.reserve(shuffle.n_received());
  for (Key& key : send(comm, shuffle, keys)) arrivals.emplace_back(std::move(key), arrivals.size());
  std::ranges::sort(arrivals, {}, &std::pair<Key, Index>::first);

  Ordering<Keys> ordering;
  Buffer<Index> positions(arrivals.size());
  for (auto& [key, arrival] : arrivals) {
    if (ordering.sorted.empty() || ordering.sorted.back() < key)
      ordering.sorted.push_back(std::move(key));
    positions[arrival] = std::ssize(ordering.sorted) - 1;
  }
  const Index first = comm.sum_before(std::ssize(ordering.sorted));
  for (Index& position : positions) position += first;
  ordering.positions = shuffle.reply(positions.data());
  return ordering;
}

}  // namespace rowflock
