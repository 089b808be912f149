#pragma once

#include <algorithm>
#include <ranges>
#include <span>

#include "rowflock/buffer.hpp"

// Between all rows and those that are kept. The positions in `dropped` ascend.

namespace rowflock {

/// The place of a row that was kept among all rows.
inline Index with_dropped(Index kept_row, std::span<const Index> dropped) {
  const auto places = std::views::iota(Index{0}, std::ssize(dropped));
  const auto kept_before = [&](Index place) { return dropped[place] - place; };
  return kept_row + (std::ranges::upper_bound(places, kept_row, {}, kept_before) - places.begin());
}

/// Takes the values at the `dropped` positions out.
template <class T>
Buffer<T> without(Buffer<T> values, std::span<const Index> dropped) {
  for (Index i = 0, passed = 0; i < std::ssize(values); ++i) {
    values[i - passed] = values[i];
    if (passed < std::ssize(dropped) && dropped[passed] == i) ++passed;
  }
  values.resize(values.size() - dropped.size());
  return values;
}

}  // namespace rowflock
