#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "core/cancel.hpp"
#include "rowflock/buffer.hpp"

namespace rowflock {

/// A row or vertex number within one rank.
using Local = std::int32_t;

constexpr Index ceil_div(Index a, Index b) {
  return (a + b - 1) / b;
}

constexpr double ratio(Index a, Index b) {
  return static_cast<double>(a) / static_cast<double>(b);
}

constexpr Index round_up(Index a, Index multiple) {
  return ceil_div(a, multiple) * multiple;
}

/// So many numbers in a row.
template <class T = Local>
Buffer<T> iota(Index count, Index first = 0) {
  Buffer<T> numbers(count);
  std::iota(numbers.begin(), numbers.end(), static_cast<T>(first));
  return numbers;
}

/// The half-open interval [begin, end).
struct Range {
  Index begin = 0;
  Index end = 0;

  Index size() const { return end - begin; }
  bool contains(Index i) const { return begin <= i && i < end; }
};

/// Its size is 0 or less if they have nothing in common.
constexpr Range overlap(Range a, Range b) {
  return {std::max(a.begin, b.begin), std::min(a.end, b.end)};
}

/// Piece `part` of [0, total) cut into `parts` pieces whose sizes differ by at most one.
constexpr Range even_share(Index total, Index part, Index parts) {
  const auto start = [&](Index p) { return total / parts * p + std::min(p, total % parts); };
  return {start(part), start(part + 1)};
}

/// Calls `visit(piece)` for consecutive pieces of at most `size`.
template <class Visit>
void for_each_piece(Range all, Index size, Visit visit) {
  for (Index first = all.begin; first < all.end; first += size) {
    check_cancelled();
    visit(Range{first, std::min(first + size, all.end)});
  }
}

/// Consecutive rows dealt to ranks in rank order. A rank may hold none.
class Partition {
 public:
  explicit Partition(std::span<const Index> counts) : starts_(counts.size() + 1, 0) {
    std::partial_sum(counts.begin(), counts.end(), starts_.begin() + 1);
  }

  static Partition even(Index total, int ranks) {
    std::vector<Index> counts(ranks);
    for (int rank = 0; rank < ranks; ++rank) counts[rank] = even_share(total, rank, ranks).size();
    return Partition(counts);
  }

  Index total() const { return starts_.back(); }
  Range of(int rank) const { return {starts_[rank], starts_[rank + 1]}; }
  int owner(Index row) const {
    return static_cast<int>(std::ranges::upper_bound(starts_, row) - starts_.begin()) - 1;
  }

 private:
  std::vector<Index> starts_;
};

/// This rank's part of some rows, in its local numbers.
inline Range own_part(Range rows, Range mine) {
  const auto local = [&](Index row) { return std::clamp(row, mine.begin, mine.end) - mine.begin; };
  return {local(rows.begin), local(rows.end)};
}

/// Calls `visit(places in the list, rows)` for each run of ascending rows with gaps of at most
/// `gap`, that spans no more than `longest`.
template <class Visit>
void for_each_run(std::span<const Local> list, Index gap, Index longest, Visit visit) {
  for (Index first = 0, end = 1; first < std::ssize(list); first = end++) {
    while (end < std::ssize(list) && list[end] > list[end - 1] &&
           list[end] - list[end - 1] <= gap + 1 && list[end] - list[first] < longest)
      ++end;
    visit(Range{first, end}, Range{list[first], Index{list[end - 1]} + 1});
  }
}

}  // namespace rowflock
