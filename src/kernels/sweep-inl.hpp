// Passes over a sparse matrix with a block of vectors. Included by kernels.cpp.

#if defined(ROWFLOCK_SWEEP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ROWFLOCK_SWEEP_INL
#undef ROWFLOCK_SWEEP_INL
#else
#define ROWFLOCK_SWEEP_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace rowflock::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Handles columns [first, first + Vectors·Lanes) of one row.
template <Sweep Kind, int Lanes, int Vectors>
HWY_INLINE void sweep_strip(const SweepMatrix& a, Index row, Index width, Index first,
                            const double* b, const double* x, double* out) {
  const hn::CappedTag<double, Lanes> dd;
  constexpr Index step = hn::MaxLanes(dd);
  constexpr Index count = Vectors * Lanes / step;
  const Index begin = Kind == Sweep::residual_of_forward ? a.uppers[row] : a.offsets[row];
  const Index end = Kind == Sweep::forward_from_zero ? a.uppers[row] : a.offsets[row + 1];
  hn::Vec<decltype(dd)> sums[count];
  for (auto& sum : sums) sum = hn::Zero(dd);
  for (Index e = begin; e < end; ++e) {
    const auto weight = hn::Set(dd, a.weights[e]);
    const double* neighbor = x + a.targets[e] * width + first;
#pragma GCC unroll 16
    for (Index v = 0; v < count; ++v)
      sums[v] = hn::MulAdd(weight, hn::LoadU(dd, neighbor + v * step), sums[v]);
  }
#pragma GCC unroll 16
  for (Index v = 0; v < count; ++v) {
    const Index at = row * width + first + v * step;
    auto result = sums[v];
    if constexpr (Kind == Sweep::multiply) {
      result = hn::MulSub(hn::Set(dd, a.diagonal[row]), hn::LoadU(dd, x + at), result);
    } else if constexpr (Kind != Sweep::residual_of_forward) {
      result =
          hn::Mul(hn::Add(hn::LoadU(dd, b + at), result), hn::Set(dd, a.inverse_diagonal[row]));
    }
    hn::StoreU(result, dd, out + at);
  }
}

/// `Width` is the number of columns if it is known at compile time, and else 0.
template <Sweep Kind, int Width>
void sweep_rows(SweepMatrix a, Index width, const double* b, const double* x, double* out) {
  for (Index i = 0; i < a.rows; ++i) {
    const Index row = Kind == Sweep::backward ? a.rows - 1 - i : i;
    if constexpr (Width > 0) {
      sweep_strip<Kind, Width, 1>(a, row, Width, 0, b, x, out);
    } else {
      Index first = 0;
      for (; first + 16 <= width; first += 16)
        sweep_strip<Kind, 8, 2>(a, row, width, first, b, x, out);
      if (first < width) sweep_strip<Kind, 8, 1>(a, row, width, first, b, x, out);
    }
  }
}

template <Sweep Kind>
void sweep_kind(const SweepMatrix& a, Index width, const double* b, const double* x, double* out) {
  if (width == 1) return sweep_rows<Kind, 1>(a, width, b, x, out);
  if (width == 2) return sweep_rows<Kind, 2>(a, width, b, x, out);
  if (width == 4) return sweep_rows<Kind, 4>(a, width, b, x, out);
  sweep_rows<Kind, 0>(a, width, b, x, out);
}

inline void sweep(Sweep kind, const SweepMatrix& a, Index width, const double* b, const double* x,
                  double* out) {
  switch (kind) {
    case Sweep::multiply:
      return sweep_kind<Sweep::multiply>(a, width, b, x, out);
    case Sweep::forward_from_zero:
      return sweep_kind<Sweep::forward_from_zero>(a, width, b, x, out);
    case Sweep::residual_of_forward:
      return sweep_kind<Sweep::residual_of_forward>(a, width, b, x, out);
    case Sweep::backward:
      return sweep_kind<Sweep::backward>(a, width, b, x, out);
  }
}

}  // namespace rowflock::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
