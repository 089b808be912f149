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

using Ints = hn::ScalableTag<std::int32_t>;
using Floats = hn::ScalableTag<float>;
using IntVec = hn::Vec<Ints>;

constexpr Index lanes = hn::MaxLanes(Ints());
/// With two vectors of slots, this many rows fill half of the registers with sums.
constexpr Index tile_rows = lanes == 16 ? 8 : std::min<Index>(lanes, 4);
static_assert(block % lanes == 0);

/// sum + a.low·b.low + a.high·b.high in each lane.
HWY_INLINE IntVec multiply_add_pairs(IntVec sum, IntVec a, IntVec b) {
#if HWY_TARGET == HWY_AVX3_DL
  // Highway 1.0 has no operation that maps to this instruction.
  asm("vpdpwssd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
  return sum;
#elif HWY_TARGET == HWY_SCALAR
  const auto x = std::bit_cast<std::array<std::int16_t, 2> >(a.raw);
  const auto y = std::bit_cast<std::array<std::int16_t, 2> >(b.raw);
  return hn::Add(sum, hn::Set(Ints(), x[0] * y[0] + x[1] * y[1]));
#else
  const hn::Repartition<std::int16_t, Ints> halves;
  IntVec odd = hn::Zero(Ints());
  const IntVec even = hn::ReorderWidenMulAccumulate(Ints(), hn::BitCast(halves, a),
                                                    hn::BitCast(halves, b), odd, odd);
  return hn::Add(sum, hn::RearrangeToOddPlusEven(even, odd));
#endif
}

/// Hands `sink(row, first slot, scores)` the scores ‖ĉ‖²/2 − x̂·ĉ of a tile.
template <Index Vectors, class Sink>
HWY_INLINE void score_tile(const Pair* const* rows, const Panel& panel, Index first, Sink& sink) {
  const Ints di;
  IntVec sums[tile_rows][Vectors];
  const Pair* slots[Vectors];
#pragma GCC unroll 2
  for (Index v = 0; v < Vectors; ++v) {
    slots[v] = panel.slot(first + v * lanes);
    const IntVec half_norms = hn::Load(di, panel.half_norms.data() + first + v * lanes);
#pragma GCC unroll 8
    for (Index r = 0; r < tile_rows; ++r) sums[r][v] = half_norms;
  }
  const Index pairs = panel.pairs;
  Index p = 0;
  do {
    IntVec c[Vectors];
#pragma GCC unroll 2
    for (Index v = 0; v < Vectors; ++v) c[v] = hn::Load(di, slots[v] + p * block);
#pragma GCC unroll 8
    for (Index r = 0; r < tile_rows; ++r) {
      const IntVec x = hn::Set(di, rows[r][p]);
#pragma GCC unroll 2
      for (Index v = 0; v < Vectors; ++v) sums[r][v] = multiply_add_pairs(sums[r][v], x, c[v]);
    }
  } while (++p < pairs);
#pragma GCC unroll 8
  for (Index r = 0; r < tile_rows; ++r) {
#pragma GCC unroll 2
    for (Index v = 0; v < Vectors; ++v) sink(r, first + v * lanes, sums[r][v]);
  }
}

template <class Sink>
HWY_INLINE void score_slots(const Pair* const* rows, const Panel& panel, Range slots, Sink sink) {
  Index first = slots.begin;
  for (; first + lanes < slots.end; first += 2 * lanes) score_tile<2>(rows, panel, first, sink);
  if (first < slots.end) score_tile<1>(rows, panel, first, sink);
}

/// One vector's worth of listed rows. Past the list's end it repeats the last.
struct Batch {
  const Pair* rows[lanes];
  HWY_ALIGN std::int32_t half_norms[lanes];

  HWY_INLINE Batch(const GridRows& grid_rows, std::span<const Local> list, Index first) {
    const Index last = std::ssize(list) - 1;
    for (Index i = 0; i < lanes; ++i) {
      const Local row = list[std::min(first + i, last)];
      rows[i] = grid_rows.row(row);
      half_norms[i] = grid_rows.half_norms[row];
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
      score_slots(batch.rows + top, panel, slots, [&](Index r, Index slot, IntVec scores) HWY_ATTR {
        const IntVec numbers = hn::Add(lane_numbers, hn::Set(di, static_cast<std::int32_t>(slot)));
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

HWY_NOINLINE inline void append_matches(Index row, Index first_slot, Index end_slot,
                                        hn::Mask<Ints> within, std::vector<Match>& out) {
  std::uint32_t bits = 0;
  hn::StoreMaskBits(Ints(), within, reinterpret_cast<std::uint8_t*>(&bits));
  for (; bits != 0; bits &= bits - 1) {
    const Index slot = first_slot + std::countr_zero(bits);
    if (slot < end_slot) out.push_back({static_cast<Local>(row), static_cast<Local>(slot)});
  }
}

inline void screen_within(const GridRows& rows, std::span<const Local> list,
                          const std::int32_t* limits, const Panel& panel, Range slots,
                          std::vector<Match>& out) {
  const Ints di;
  for (Index first = 0; first < std::ssize(list); first += lanes) {
    const Batch batch(rows, list, first);
    const Index count = std::min(lanes, std::ssize(list) - first);
    std::int32_t ceilings[lanes];
    for (Index i = 0; i < lanes; ++i) {
      ceilings[i] = i < count ? limits[first + i] - batch.half_norms[i]
                              : std::numeric_limits<std::int32_t>::min();
    }
    for (Index top = 0; top < count; top += tile_rows) {
      score_slots(batch.rows + top, panel, slots, [&](Index r, Index slot, IntVec scores) HWY_ATTR {
        const auto within = hn::Not(hn::Gt(scores, hn::Set(di, ceilings[top + r])));
        if (HWY_UNLIKELY(!hn::AllFalse(di, within))) {
          append_matches(first + top + r, slot, slots.end, within, out);
        }
      });
    }
  }
}

inline void screen_own(const GridRows& rows, std::span<const Local> list, const GridRows& centers,
                       const Label* labels, Screening& out) {
  const Ints di;
  const Index last = std::ssize(list) - 1;
  const Index tail = (rows.pairs - 1) / lanes * lanes;
  const auto in_row = hn::FirstN(di, rows.pairs - tail);
  const float margin = slack(rows.rounding, centers.rounding);

  for (Index first = 0; first <= last; first += lanes) {
    IntVec dots[lanes];
    HWY_ALIGN std::int32_t half_norms[lanes];
    for (Index i = 0; i < lanes; ++i) {
      const Local row = list[std::min(first + i, last)];
      const Pair* x = rows.row(row);
      const Pair* c = centers.row(labels[row]);
      const Pair* ahead = rows.row(list[std::min(first + i + 8, last)]);
      hwy::Prefetch(ahead + rows.pairs - 1);
      hwy::Prefetch(ahead + tail);
      IntVec dot = multiply_add_pairs(hn::Zero(di), hn::LoadU(di, x + tail),
                                      hn::IfThenElseZero(in_row, hn::LoadU(di, c + tail)));
      for (Index p = 0; p < tail; p += lanes) {
        hwy::Prefetch(ahead + p);
        dot = multiply_add_pairs(dot, hn::LoadU(di, x + p), hn::LoadU(di, c + p));
      }
      dots[i] = dot;
      half_norms[i] = rows.half_norms[row] + centers.half_norms[labels[row]];
    }
    reduce_rows([&](Index to, Index from)
                    HWY_ATTR { dots[to] = hn::Add(evens(dots + from), odds(dots + from)); });
    const IntVec half_squares = hn::Sub(hn::Load(di, half_norms), dots[0]);
    hn::Store(distance_from(half_squares, 0, -margin), Floats(), out.lower.data() + first);
    hn::Store(distance_from(half_squares, 2, margin), Floats(), out.upper.data() + first);
  }
}

}  // namespace rowflock::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
