// The integer multiply-adds of each instruction set. Highway 1.0 has no operations that map to the
// best of them. Included by kernels.cpp.

#if defined(ROWFLOCK_PRODUCTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ROWFLOCK_PRODUCTS_INL
#undef ROWFLOCK_PRODUCTS_INL
#else
#define ROWFLOCK_PRODUCTS_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace rowflock::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Ints = hn::ScalableTag<std::int32_t>;
using IntVec = hn::Vec<Ints>;

#if HWY_TARGET == HWY_SCALAR

template <class Part>
HWY_INLINE auto parts_of(IntVec word) {
  return std::bit_cast<std::array<Part, sizeof(Word) / sizeof(Part)> >(word.raw);
}

HWY_INLINE IntVec multiply_add_pairs(IntVec sum, IntVec a, IntVec b) {
  const auto x = parts_of<std::int16_t>(a);
  const auto y = parts_of<std::int16_t>(b);
  return hn::Add(sum, hn::Set(Ints(), x[0] * y[0] + x[1] * y[1]));
}

HWY_INLINE IntVec multiply_add_bytes(IntVec sum, IntVec a, IntVec b) {
  const auto x = parts_of<std::uint8_t>(a);
  const auto y = parts_of<std::int8_t>(b);
  return hn::Add(sum, hn::Set(Ints(), x[0] * y[0] + x[1] * y[1] + x[2] * y[2] + x[3] * y[3]));
}

HWY_INLINE IntVec byte_gaps(IntVec a, IntVec b) {
  auto x = parts_of<std::uint8_t>(a);
  const auto y = parts_of<std::uint8_t>(b);
  for (std::size_t i = 0; i < x.size(); ++i)
    x[i] = static_cast<std::uint8_t>(std::abs(x[i] - y[i]));
  return hn::Set(Ints(), std::bit_cast<Word>(x));
}

#else

using Halves = hn::Repartition<std::int16_t, Ints>;

/// sum + a.low·b.low + a.high·b.high in each lane.
HWY_INLINE IntVec multiply_add_pairs(IntVec sum, IntVec a, IntVec b) {
#if HWY_TARGET == HWY_AVX3_DL
  asm("vpdpwssd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
  return sum;
#else
  IntVec odd = hn::Zero(Ints());
  const IntVec even = hn::ReorderWidenMulAccumulate(Ints(), hn::BitCast(Halves(), a),
                                                    hn::BitCast(Halves(), b), odd, odd);
  return hn::Add(sum, hn::RearrangeToOddPlusEven(even, odd));
#endif
}

/// Each two neighbouring bytes of a, which are below 128, times the signed ones of b, added.
HWY_INLINE hn::Vec<Halves> byte_products(IntVec a, IntVec b) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX3_DL
  return {_mm512_maddubs_epi16(a.raw, b.raw)};
#elif HWY_TARGET == HWY_AVX2
  return {_mm256_maddubs_epi16(a.raw, b.raw)};
#else
  const auto x = hn::BitCast(Halves(), a);
  const auto y = hn::BitCast(Halves(), b);
  const auto low = [](auto both) HWY_ATTR { return hn::ShiftRight<8>(hn::ShiftLeft<8>(both)); };
  return hn::Add(hn::Mul(low(x), low(y)), hn::Mul(hn::ShiftRight<8>(x), hn::ShiftRight<8>(y)));
#endif
}

HWY_INLINE IntVec add_halves(IntVec sum, hn::Vec<Halves> halves) {
  return multiply_add_pairs(sum, hn::BitCast(Ints(), halves), hn::Set(Ints(), 0x10001));
}

/// sum + the four products of such bytes in each lane.
HWY_INLINE IntVec multiply_add_bytes(IntVec sum, IntVec a, IntVec b) {
#if HWY_TARGET == HWY_AVX3_DL
  asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
  return sum;
#else
  return add_halves(sum, byte_products(a, b));
#endif
}

/// |a − b| for each byte.
HWY_INLINE IntVec byte_gaps(IntVec a, IntVec b) {
  const hn::Repartition<std::int8_t, Ints> bytes;
  return hn::BitCast(Ints(), hn::Abs(hn::Sub(hn::BitCast(bytes, a), hn::BitCast(bytes, b))));
}

#endif

/// The same for two vectors of each, where no byte of b is beyond Grid::half_side. Without VNNI,
/// they share the step from 16 to 32 bits.
HWY_INLINE IntVec multiply_add_bytes(IntVec sum, const IntVec* a, const IntVec* b) {
#if HWY_TARGET == HWY_AVX3_DL || HWY_TARGET == HWY_SCALAR
  return multiply_add_bytes(multiply_add_bytes(sum, a[0], b[0]), a[1], b[1]);
#else
  return add_halves(sum, hn::Add(byte_products(a[0], b[0]), byte_products(a[1], b[1])));
#endif
}

}  // namespace rowflock::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
