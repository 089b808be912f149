#pragma once

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "core/partition.hpp"

namespace rowflock {

/// Collects one row of a sparse matrix, and hands it back by ascending column.
class SortedRow {
 public:
  void add(Index column, double weight) {
    if (size_ == std::ssize(entries_)) entries_.resize(2 * size_ + short_row);
    entries_[size_++] = {column, weight};
  }

  /// Calls `visit(column, weight)` for each entry, and empties the row.
  template <class Visit>
  void drain(Visit visit) {
    const Index size = std::exchange(size_, 0);
    const auto fits = [](const Entry& entry) { return entry.first < Index{1} << 26; };
    if (size > short_row || !std::all_of(entries_.begin(), entries_.begin() + size, fits)) {
      std::sort(entries_.begin(), entries_.begin() + size);
      for (Index i = 0; i < size; ++i) visit(entries_[i].first, entries_[i].second);
      return;
    }
    // Counting the smaller columns has no branches to mispredict, which short rows are made of.
    std::array<std::int32_t, short_row> keys;
    std::array<std::int32_t, short_row> order;
    keys.fill(0x7fffffff);
    for (Index i = 0; i < size; ++i)
      keys[i] = static_cast<std::int32_t>(entries_[i].first * short_row + i);
    const auto place_among = [&](auto width) {
      for (std::int32_t i = 0; i < size; ++i) {
        std::int32_t place = 0;
#pragma omp simd reduction(+ : place)
        for (int j = 0; j < decltype(width)::value; ++j) place += keys[j] < keys[i] ? 1 : 0;
        order[place] = i;
      }
    };
    size <= 16 ? place_among(std::integral_constant<int, 16>())
               : place_among(std::integral_constant<int, short_row>());
    for (Index i = 0; i < size; ++i) visit(entries_[order[i]].first, entries_[order[i]].second);
  }

 private:
  using Entry = std::pair<Index, double>;
  static constexpr Index short_row = 32;

  std::vector<Entry> entries_;
  Index size_ = 0;
};

}  // namespace rowflock
