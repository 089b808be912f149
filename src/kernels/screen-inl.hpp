// The distance tile on the integer grid, and the screens built on it. Included by kernels.cpp.

#if defined(ROWFLOCK_SCREEN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ROWFLOCK_SCREEN_INL
#undef ROWFLOCK_SCREEN_INL
#else
#define ROWFLOCK_SCREEN_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace rowflock::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;

constexpr Index lanes = hn::MaxLanes(Ints());
/// With two vectors of slots, this many rows fill half of the registers with sums.
constexpr Index tile_rows = lanes == 16 ? 8 : std::min<Index>(lanes, 4);
static_assert(block % lanes == 0);

/// Hands `sink(row, first slot, scores)` the scores ‖ĉ‖²/2 − x̂·ĉ of a tile.
template <bool Bytes, Index Vectors, class Sink>
HWY_INLINE void score_tile(const Word* const* rows, const Panel& panel, Index first, Sink& sink) {
  const Ints di;
  IntVec sums[tile_rows][Vectors];
  const Word* slots[Vectors];
#pragma GCC unroll 2
  for (Index v = 0; v < Vectors; ++v) {
    slots[v] = panel.slot(first + v * lanes);
    const IntVec half_norms = hn::Load(di, panel.half_norms.data() + first + v * lanes);
#pragma GCC unroll 8
    for (Index r = 0; r < tile_rows; ++r) sums[r][v] = half_norms;
  }
  const Index words = panel.words;
  constexpr Index at_once = Bytes ? 2 : 1;
  Index p = 0;
  do {
    IntVec c[Vectors][at_once];
#pragma GCC unroll 4
    for (Index i = 0; i < Vectors * at_once; ++i)
      c[i / at_once][i % at_once] = hn::Load(di, slots[i / at_once] + (p + i % at_once) * block);
#pragma GCC unroll 8
    for (Index r = 0; r < tile_rows; ++r) {
      const IntVec x[]{hn::Set(di, rows[r][p]), hn::Set(di, rows[r][p + at_once - 1])};
#pragma GCC unroll 2
      for (Index v = 0; v < Vectors; ++v)
        sums[r][v] = Bytes ? multiply_add_bytes(sums[r][v], x, c[v])
                           : multiply_add_pairs(sums[r][v], x[0], c[v][0]);
    }
  } while ((p += at_once) < words);
#pragma GCC unroll 8
  for (Index r = 0; r < tile_rows; ++r) {
#pragma GCC unroll 2
    for (Index v = 0; v < Vectors; ++v) sink(r, first + v * lanes, sums[r][v]);
  }
}

template <bool Bytes, class Sink>
HWY_INLINE void score_slots(const Word* const* rows, const Panel& panel, Range slots, Sink sink) {
  Index first = slots.begin;
  for (; first + lanes < slots.end; first += 2 * lanes)
    score_tile<Bytes, 2>(rows, panel, first, sink);
  if (first < slots.end) score_tile<Bytes, 1>(rows, panel, first, sink);
}

/// One vector's worth of listed rows. Past the list's end it repeats the last.
struct Batch {
  const Word* rows[lanes];
  HWY_ALIGN std::int32_t half_norms[lanes];

  HWY_INLINE Batch(const GridRows& grid_rows, std::span<const Local> list, Index first) {
    const Index last = std::ssize(list) - 1;
    for (Index i = 0; i < lanes; ++i) {
      const Local row = list[std::min(first + i, last)];
      rows[i] = grid_rows.row(row);
      half_norms[i] = grid_rows.half_norm(row);
    }
  }
};

/// Reduces `lanes` vectors to one, whose lane i combines all lanes of vector i. `merge(i, j)`
/// must combine vectors j and j + 1 into vector i, from their evens() and odds().
template <class Merge>
HWY_INLINE void reduce_rows(Merge merge) {
#pragma GCC unroll 4
  for (Index count = lanes / 2; count > 0; count /= 2) {
#pragma GCC unroll 8
    for (Index i = 0; i < count; ++i) merge(i, 2 * i);
  }
}

#if HWY_TARGET == HWY_SCALAR
// One lane needs no reduction, so these are never called.
HWY_INLINE IntVec evens(const IntVec* two) {
  return two[0];
}
HWY_INLINE IntVec odds(const IntVec* two) {
  return two[1];
}
#else
HWY_INLINE IntVec evens(const IntVec* two) {
  return hn::ConcatEven(Ints(), two[1], two[0]);
}
HWY_INLINE IntVec odds(const IntVec* two) {
  return hn::ConcatOdd(Ints(), two[1], two[0]);
}
#endif

/// √(2·half_square + extra) + shift.
HWY_INLINE hn::Vec<Floats> distance_from(IntVec half_square, float extra, float shift) {
  const Floats df;
  const auto half = hn::ConvertTo(df, hn::Max(half_square, hn::Zero(Ints())));
  return hn::Add(hn::Sqrt(hn::Add(hn::Add(half, half), hn::Set(df, extra))), hn::Set(df, shift));
}

inline void screen_nearest(const GridRows& rows, std::span<const Local> list, const Panel& panel,
                           Range slots, Screening& out) {
  const Ints di;
  const Floats df;
  // A score's lowest bits give way to its slot, so that one minimum finds both.
  const auto span = static_cast<std::int32_t>(
      std::bit_ceil(static_cast<std::uint64_t>(round_up(slots.size(), block))));
  const IntVec score_bits = hn::Set(di, -span);
  const IntVec lane_numbers = hn::Iota(di, static_cast<std::int32_t>(-slots.begin));
  const float margin = slack(rows.rounding, panel.rounding);

  for (Index first = 0; first < std::ssize(list); first += lanes) {
    const Batch batch(rows, list, first);
    IntVec best[lanes];
    IntVec second[lanes];
    // Also stands in for a missing second: it is far, and adding a half norm cannot overflow.
    for (Index i = 0; i < lanes; ++i) best[i] = second[i] = hn::Set(di, 1'610'000'000);

    for (Index top = 0; top < lanes && first + top < std::ssize(list); top += tile_rows) {
      score_slots<false>(batch.rows + top, panel, slots,
                         [&](Index r, Index slot, IntVec scores) HWY_ATTR {
                           const IntVec numbers =
                               hn::Add(lane_numbers, hn::Set(di, static_cast<std::int32_t>(slot)));
                           const IntVec keys = hn::OrAnd(numbers, scores, score_bits);
                           second[top + r] = hn::Min(second[top + r], hn::Max(best[top + r], keys));
                           best[top + r] = hn::Min(best[top + r], keys);
                         });
    }
    reduce_rows([&](Index to, Index from) HWY_ATTR {
      const IntVec a = evens(best + from);
      const IntVec b = odds(best + from);
      second[to] = hn::Min(hn::Max(a, b), hn::Min(evens(second + from), odds(second + from)));
      best[to] = hn::Min(a, b);
    });

    const IntVec half_norms = hn::Load(di, batch.half_norms);
    const IntVec nearest = hn::Add(hn::And(best[0], score_bits), half_norms);
    const IntVec next = hn::Add(hn::And(second[0], score_bits), half_norms);
    hn::Store(hn::Add(hn::AndNot(score_bits, best[0]), hn::Set(di, slots.begin)), di,
              out.slot.data() + first);
    hn::Store(distance_from(nearest, 0, -margin), df, out.lower.data() + first);
    hn::Store(distance_from(nearest, 2.0F * span, margin), df, out.upper.data() + first);
    hn::Store(distance_from(next, 0, -margin), df, out.rest.data() + first);
  }
}

/// Appends the slots of a vector of half squares that are within a limit.
HWY_NOINLINE inline void append_hits(Index row, Range slots, IntVec half_squares,
                                     hn::Mask<Ints> within, std::vector<Hit>& out) {
  HWY_ALIGN std::int32_t values[lanes];
  hn::Store(half_squares, Ints(), values);
  std::uint32_t bits = 0;
  hn::StoreMaskBits(Ints(), within, reinterpret_cast<std::uint8_t*>(&bits));
  for (; bits != 0; bits &= bits - 1) {
    const int lane = std::countr_zero(bits);
    if (lane < slots.size())
      out.push_back(
          {{static_cast<Local>(row), static_cast<Local>(slots.begin + lane)}, values[lane]});
  }
}

HWY_INLINE void append_within(Index row, Range slots, IntVec half_squares, IntVec limits,
                              std::vector<Hit>& out) {
  const auto within = hn::Not(hn::Gt(half_squares, limits));
  if (HWY_UNLIKELY(!hn::AllFalse(Ints(), within)))
    append_hits(row, slots, half_squares, within, out);
}

/// Hands `sink(i, first slot, half squares)` the distances of each listed row to the slots, and
/// then `after(i)` that row. The rows of one tile go together, and differ in i % tile_rows.
template <bool Bytes, class Sink, class After>
HWY_INLINE void for_each_tile(const GridRows& rows, std::span<const Local> list, const Panel& panel,
                              Range slots, Sink sink, After after) {
  for (Index first = 0; first < std::ssize(list); first += lanes) {
    const Batch batch(rows, list, first);
    for (Index top = 0; top < lanes && first + top < std::ssize(list); top += tile_rows) {
      const Index count = std::min(tile_rows, std::ssize(list) - first - top);
      score_slots<Bytes>(batch.rows + top, panel, slots,
                         [&](Index r, Index slot, IntVec scores) HWY_ATTR {
                           if (r < count)
                             sink(first + top + r, slot,
                                  hn::Add(scores, hn::Set(Ints(), batch.half_norms[top + r])));
                         });
      for (Index r = 0; r < count; ++r) after(first + top + r);
    }
  }
}

inline void screen_within(const GridRows& rows, std::span<const Local> list,
                          const std::int32_t* limits, const Panel& panel, Range slots,
                          const std::int32_t* slot_limits, std::vector<Hit>& out) {
  const auto sink = [&](Index i, Index slot, IntVec half_squares) HWY_ATTR {
    IntVec limit = hn::Set(Ints(), limits[i]);
    if (slot_limits != nullptr)
      limit = hn::Max(limit, hn::LoadU(Ints(), slot_limits + slot - slots.begin));
    append_within(i, {slot, slots.end}, half_squares, limit, out);
  };
  const auto after = [](Index /*row*/) {};
  rows.has_bytes ? for_each_tile<true>(rows, list, panel, slots, sink, after)
                 : for_each_tile<false>(rows, list, panel, slots, sink, after);
}

/// `half_squares` are whole vectors, with unused slots after the first `count`.
HWY_INLINE std::int32_t limit_within(Reach reach, std::span<std::int32_t> half_squares,
                                     Index count) {
  const Ints di;
  constexpr std::int32_t highest = std::numeric_limits<std::int32_t>::max();
  std::fill(half_squares.begin() + count, half_squares.end(), highest);
  IntVec lows = hn::Set(di, highest);
  for (Index slot = 0; slot < count; slot += lanes)
    lows = hn::Min(lows, hn::Load(di, &half_squares[slot]));
  const auto within = [&](std::int32_t limit) HWY_ATTR {
    Index found = 0;
    for (Index slot = 0; slot < count; slot += lanes)
      found += hn::CountTrue(di, hn::Lt(hn::Load(di, &half_squares[slot]), hn::Set(di, limit + 1)));
    return found;
  };
  std::int32_t low = std::max(0, hn::GetLane(hn::MinOfLanes(di, lows)));
  auto high = static_cast<std::int32_t>(
      std::min<double>(std::max(reach.factor * low, reach.least), highest - 1));
  if (within(high) <= reach.most) return high;
  constexpr int halvings = 7;
  for (int step = 0; step < halvings; ++step) {
    const std::int32_t middle = std::midpoint(low, high);
    (within(middle) > reach.most ? high : low) = middle;
  }
  return high;
}

inline void screen_near(const GridRows& rows, std::span<const Local> list, Reach reach,
                        const Panel& panel, std::vector<Hit>& out) {
  const Ints di;
  const Index width = round_up(panel.count, lanes);
  Buffer<std::int32_t> table(tile_rows * width);
  const auto sink = [&](Index i, Index slot, IntVec half_squares) HWY_ATTR {
    hn::Store(half_squares, di, &table[i % tile_rows * width + slot]);
  };
  const auto after = [&](Index i) HWY_ATTR {
    std::int32_t* const row = &table[i % tile_rows * width];
    const std::int32_t limit =
        limit_within(reach, {row, static_cast<std::size_t>(width)}, panel.count);
    for (Index slot = 0; slot < width; slot += lanes)
      append_within(i, {slot, panel.count}, hn::Load(di, row + slot), hn::Set(di, limit), out);
  };
  rows.has_bytes ? for_each_tile<true>(rows, list, panel, {0, panel.count}, sink, after)
                 : for_each_tile<false>(rows, list, panel, {0, panel.count}, sink, after);
}

/// Hands `sink(first, half squares)` the distances of `count` pairs, a vector of them at a time.
template <bool Bytes, class MatchAt, class Sink>
HWY_INLINE void for_each_pair(const GridRows& rows, const GridRows& others, Index count,
                              MatchAt match_at, Sink sink) {
  const Ints di;
  const Index tail = (rows.words - 1) / lanes * lanes;
  const auto in_row = hn::FirstN(di, rows.words - tail);
  // Differences fit a byte, but not 16 bits, so those take the way over the norms.
  const auto add = [](IntVec sum, IntVec x, IntVec c) HWY_ATTR {
    return Bytes ? multiply_add_bytes(sum, byte_gaps(x, c), byte_gaps(x, c))
                 : multiply_add_pairs(sum, x, c);
  };
  for (Index first = 0; first < count; first += lanes) {
    IntVec sums[lanes];
    HWY_ALIGN std::int32_t half_norms[lanes];
    for (Index i = 0; i < lanes; ++i) {
      const auto [row, other] = match_at(std::min(first + i, count - 1));
      const Word* x = rows.row(row);
      const Word* c = others.row(other);
      const Word* ahead = rows.row(match_at(std::min(first + i + 8, count - 1)).row);
      hwy::Prefetch(ahead + rows.words - 1);
      hwy::Prefetch(ahead + tail);
      const IntVec last = hn::LoadU(di, x + tail);
      IntVec sum =
          add(hn::Zero(di), last,
              hn::IfThenElse(in_row, hn::LoadU(di, c + tail), Bytes ? last : hn::Zero(di)));
      for (Index p = 0; p < tail; p += lanes) {
        hwy::Prefetch(ahead + p);
        sum = add(sum, hn::LoadU(di, x + p), hn::LoadU(di, c + p));
      }
      sums[i] = sum;
      half_norms[i] = Bytes ? 0 : rows.half_norm(row) + others.half_norm(other);
    }
    reduce_rows([&](Index to, Index from)
                    HWY_ATTR { sums[to] = hn::Add(evens(sums + from), odds(sums + from)); });
    sink(first, Bytes ? hn::ShiftRight<1>(sums[0]) : hn::Sub(hn::Load(di, half_norms), sums[0]));
  }
}

inline void screen_own(const GridRows& rows, std::span<const Local> list, const GridRows& centers,
                       const Label* labels, Screening& out) {
  const float margin = slack(rows.rounding, centers.rounding);
  for_each_pair<false>(
      rows, centers, std::ssize(list), [&](Index i) { return Match{list[i], labels[list[i]]}; },
      [&](Index first, IntVec half_squares) HWY_ATTR {
        hn::Store(distance_from(half_squares, 0, -margin), Floats(), out.lower.data() + first);
        hn::Store(distance_from(half_squares, 2, margin), Floats(), out.upper.data() + first);
      });
}

inline void screen_matches(const GridRows& rows, const GridRows& others,
                           std::span<const Match> matches, std::int32_t* half_squares) {
  const auto match_at = [&](Index i) { return matches[i]; };
  const auto sink = [&](Index first, IntVec found)
                        HWY_ATTR { hn::StoreU(found, Ints(), half_squares + first); };
  rows.has_bytes ? for_each_pair<true>(rows, others, std::ssize(matches), match_at, sink)
                 : for_each_pair<false>(rows, others, std::ssize(matches), match_at, sink);
}

}  // namespace rowflock::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
