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

inline Index list_open(Index rows, Index groups, const float* upper, const float* lower,
                       Local first, Local* list) {
  const hn::ScalableTag<float> df;
  const hn::RebindToSigned<decltype(df)> di;
  const Index lanes = hn::Lanes(df);
  auto numbers = hn::Iota(di, first);
  Index count = 0;
  for (Index i = 0; i < rows; i += lanes) {
    auto least = hn::Load(df, lower + i);
    for (Index g = 1; g < groups; ++g) least = hn::Min(least, hn::Load(df, lower + g * rows + i));
    const auto open = hn::RebindMask(di, hn::Le(least, hn::Load(df, upper + i)));
    hn::StoreU(hn::Compress(numbers, open), di, list + count);
    count += static_cast<Index>(hn::CountTrue(di, open));
    numbers = hn::Add(numbers, hn::Set(di, static_cast<Local>(lanes)));
  }
  return count;
}

}  // namespace rowflock::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
