// Kernels that keep per-row distance bounds up to date. Included by kernels.cpp.

#if defined(ROWFLOCK_BOUNDS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ROWFLOCK_BOUNDS_INL
#undef ROWFLOCK_BOUNDS_INL
#else
#define ROWFLOCK_BOUNDS_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace rowflock::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline void loosen(Index rows, const Label* labels, std::span<const float> center_drift,
                   std::span<const float> group_drift, float* upper, float* lower) {
  const hn::ScalableTag<float> df;
  const hn::RebindToSigned<decltype(df)> di;
  const Index lanes = hn::Lanes(df);
  // These outweigh the rounding of the sum and of the product itself.
  const auto up = hn::Set(df, 1 + 0x1p-22F);
  const auto down = hn::Set(df, 1 - 0x1p-22F);
  HWY_ALIGN float few[block] = {};
  const bool fits_vector = std::ssize(center_drift) <= lanes;
  if (fits_vector) std::ranges::copy(center_drift, few);
  for (Index i = 0; i < rows; i += lanes) {
    const auto own = hn::Load(di, labels + i);
    const auto drift = fits_vector
                           ? hn::TableLookupLanes(hn::Load(df, few), hn::IndicesFromVec(df, own))
                           : hn::GatherIndex(df, center_drift.data(), own);
    hn::Store(hn::Mul(hn::Add(hn::Load(df, upper + i), drift), up), df, upper + i);
  }
  for (const float drift : group_drift) {
    for (Index i = 0; drift > 0 && i < rows; i += lanes) {
      hn::Store(hn::Mul(hn::Sub(hn::Load(df, lower + i), hn::Set(df, drift)), down), df, lower + i);
    }
    lower += rows;
  }
}

/// For each byte, the places of its set bits.
inline constexpr auto places_of_bits = [] {
  std::array<std::array<std::uint8_t, 8>, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    for (unsigned bits = byte, count = 0; bits != 0; bits &= bits - 1)
      table[byte][count++] = static_cast<std::uint8_t>(std::countr_zero(bits));
  }
  return table;
}();

inline Index list_open(Index rows, Index groups, const float* upper, const float* lower,
                       Local first, Local* list) {
  const hn::ScalableTag<float> df;
  const hn::RebindToSigned<decltype(df)> di;
  const Index lanes = hn::Lanes(df);
  Index count = 0;
  for (Index i = 0; i < rows; i += lanes) {
    auto least = hn::Load(df, lower + i);
    for (Index g = 1; g < groups; ++g) least = hn::Min(least, hn::Load(df, lower + g * rows + i));
    const auto open = hn::RebindMask(di, hn::Le(least, hn::Load(df, upper + i)));
    if constexpr (hn::MaxLanes(df) == 8) {
      // Highway's own Compress would copy its table to the stack on every call.
      std::array<std::uint8_t, 8> bits{};
      hn::StoreMaskBits(di, open, bits.data());
      const auto places =
          hn::LoadU(hn::Rebind<std::uint8_t, decltype(di)>(), places_of_bits[bits[0]].data());
      hn::StoreU(hn::Add(hn::PromoteTo(di, places), hn::Set(di, static_cast<Local>(first + i))), di,
                 list + count);
    } else {
      hn::StoreU(hn::Compress(hn::Iota(di, static_cast<Local>(first + i)), open), di, list + count);
    }
    count += static_cast<Index>(hn::CountTrue(di, open));
  }
  return count;
}

}  // namespace rowflock::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
