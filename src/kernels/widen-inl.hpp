// From narrow values to floats. Included by kernels.cpp.

#if defined(ROWFLOCK_WIDEN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ROWFLOCK_WIDEN_INL
#undef ROWFLOCK_WIDEN_INL
#else
#define ROWFLOCK_WIDEN_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace rowflock::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class Stored, class Convert>
HWY_INLINE void widen_each(const std::byte* values, Range places, float* out, Convert convert) {
  const auto* stored = reinterpret_cast<const Stored*>(values);
#pragma omp simd
  for (Index i = places.begin; i < places.end; ++i) out[i] = convert(stored[i]);
}

inline void widen_halves(const std::byte* values, Index count, float* out) {
  Index done = 0;
  // On other targets, Highway 1.0 takes infinity and NaN for numbers.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  const hn::ScalableTag<float> df;
  const hn::Rebind<hwy::float16_t, decltype(df)> d16;
  for (constexpr Index step = hn::MaxLanes(df); done + step <= count; done += step)
    hn::StoreU(
        hn::PromoteTo(df, hn::LoadU(d16, reinterpret_cast<const hwy::float16_t*>(values) + done)),
        df, out + done);
#endif
  widen_each<_Float16>(values, {done, count}, out,
                       [](_Float16 half) HWY_ATTR { return static_cast<float>(half); });
}

inline void widen(Element element, const std::byte* values, Index count, float* out) {
  const auto cast = [](auto value) HWY_ATTR { return static_cast<float>(value); };
  switch (element) {
    case Element::float16:
      return widen_halves(values, count, out);
    case Element::bfloat16:
      return widen_each<std::uint16_t>(values, {0, count}, out, [](std::uint32_t top) HWY_ATTR {
        return std::bit_cast<float>(top << 16U);
      });
    case Element::int8:
      return widen_each<std::int8_t>(values, {0, count}, out, cast);
    case Element::uint8:
      return widen_each<std::uint8_t>(values, {0, count}, out, cast);
    case Element::int16:
      return widen_each<std::int16_t>(values, {0, count}, out, cast);
    default:
      return widen_each<std::uint16_t>(values, {0, count}, out, cast);
  }
}

}  // namespace rowflock::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
