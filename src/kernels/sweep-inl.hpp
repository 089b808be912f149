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

/// Without locality, a product waits for its neighbours' rows unless it asks for them so many
/// entries early.
constexpr Index ahead = 24;

/// A Gauss-Seidel step that keeps less than this part of the old value does so only by rounding.
constexpr double undamped = 1e-9;
constexpr Index batch = 4;

/// The sum of weight times x over some entries. Most rows end at a branch that cannot be predicted,
/// and whole batches make that rarer. A whole batch of entries must follow `end`, since they may be
/// read.
inline double sum_in_batches(const SweepMatrix& a, Index begin, Index end, const double* x) {
  using Values = double __attribute__((vector_size(batch * sizeof(double))));
  using Places = Index __attribute__((vector_size(batch * sizeof(Index))));
  const Index weight_mask = a.has_equal_weights ? 0 : -1;
  Values sums{};
  for (Index e = begin, left = end - begin;; e += batch, left -= batch) {
    const Local* const u = a.targets + e;
    const double* const w = a.weights + (e & weight_mask);
    const Values values{x[u[0]], x[u[1]], x[u[2]], x[u[3]]};
    sums += Values{w[0], w[1], w[2], w[3]} * (Places{0, 1, 2, 3} < left ? values : Values{});
    if (left <= batch) return (sums[0] + sums[2]) + (sums[1] + sums[3]);
  }
}

template <Sweep Kind, Index Width>
void sweep_rows(SweepMatrix a, const double* b, const double* x, double* out) {
  const hn::CappedTag<double, Width> dd;
  constexpr Index step = hn::MaxLanes(dd);
  constexpr Index count = Width / step;
  const Index last = a.offsets[a.rows] - 1;
  const Index weight_mask = a.has_equal_weights ? 0 : -1;
  for (Index i = 0; i < a.rows; ++i) {
    const Index row = Kind == Sweep::backward ? a.rows - 1 - i : i;
    const Index begin = Kind == Sweep::residual_of_forward ? a.uppers[row] : a.offsets[row];
    const Index end = Kind == Sweep::forward_from_zero ? a.uppers[row] : a.offsets[row + 1];
    hn::Vec<decltype(dd)> sums[count];
    for (auto& sum : sums) sum = hn::Zero(dd);
    // A forward pass would wait for the values that it reads past the end.
    const bool takes_batches =
        Width == 1 && Kind != Sweep::forward_from_zero && end + batch <= last;
    if (takes_batches) sums[0] = hn::Set(dd, sum_in_batches(a, begin, end, x));
    for (Index e = begin; !takes_batches && e < end; ++e) {
      if constexpr (Kind == Sweep::multiply) {
        const double* later = x + a.targets[std::min(e + ahead, last)] * Width;
        for (Index j = 0; j < Width; j += 8) hwy::Prefetch(later + j);
      }
      const auto weight = hn::Set(dd, a.weights[e & weight_mask]);
      const double* neighbor = x + a.targets[e] * Width;
#pragma GCC unroll 16
      for (Index v = 0; v < count; ++v)
        sums[v] = hn::MulAdd(weight, hn::LoadU(dd, neighbor + v * step), sums[v]);
    }
    const double step_size = a.inverse_diagonal[row];
    const double kept = 1 - step_size * a.diagonal[row];
#pragma GCC unroll 16
    for (Index v = 0; v < count; ++v) {
      const Index at = row * Width + v * step;
      auto result = sums[v];
      if constexpr (Kind == Sweep::multiply) {
        result = hn::MulSub(hn::Set(dd, a.diagonal[row]), hn::LoadU(dd, x + at), result);
      } else if constexpr (Kind != Sweep::residual_of_forward) {
        result = hn::Mul(hn::Add(hn::LoadU(dd, b + at), result), hn::Set(dd, step_size));
      }
      if constexpr (Kind == Sweep::residual_of_forward || Kind == Sweep::backward) {
        // A damped step keeps a part of x, and so a forward one has left a residual on the
        // diagonal.
        if (kept > undamped) {
          const double factor = Kind == Sweep::backward ? kept
                                : step_size > 0         ? kept / step_size
                                                        : 0;
          result = hn::MulAdd(hn::Set(dd, factor), hn::LoadU(dd, x + at), result);
        }
      }
      hn::StoreU(result, dd, out + at);
    }
  }
}

template <Sweep Kind, Index Width = 1>
void sweep_kind(const SweepMatrix& a, Index width, const double* b, const double* x, double* out) {
  if constexpr (Width < strip_columns) {
    if (width > Width) return sweep_kind<Kind, 2 * Width>(a, width, b, x, out);
  }
  sweep_rows<Kind, Width>(a, b, x, out);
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

inline void recur(FloatMatrix a, const Recurrence& terms, const float* sources,
                  const float* current, float* previous) {
  const auto shift = static_cast<float>(terms.shift);
  const auto factor = static_cast<float>(terms.factor);
  const hn::CappedTag<float, strip_columns> df;
  constexpr Index step = hn::MaxLanes(df);
  constexpr Index count = strip_columns / step;
  const Index last = a.offsets[a.rows] - 1;
  for (Index row = 0; row < a.rows; ++row) {
    hn::Vec<decltype(df)> sums[count];
    for (auto& sum : sums) sum = hn::Zero(df);
    for (Index e = a.offsets[row], end = a.offsets[row + 1]; e < end; ++e) {
      hwy::Prefetch(current + a.targets[std::min(e + ahead, last)] * strip_columns);
      const auto weight = hn::Set(df, a.weights[e]);
      const float* neighbor = current + a.targets[e] * strip_columns;
#pragma GCC unroll 16
      for (Index v = 0; v < count; ++v)
        sums[v] = hn::MulAdd(weight, hn::Load(df, neighbor + v * step), sums[v]);
    }
    const auto own = hn::Set(df, shift - factor * a.diagonal[row]);
#pragma GCC unroll 16
    for (Index v = 0; v < count; ++v) {
      const Index at = row * strip_columns + v * step;
      auto result = hn::MulSub(own, hn::Load(df, current + at),
                               hn::Mul(hn::Set(df, terms.memory), hn::Load(df, previous + at)));
      result = hn::MulAdd(hn::LoadU(df, &terms.source_factors[v * step]),
                          hn::Load(df, sources + at), result);
      hn::Store(hn::MulAdd(hn::Set(df, factor), sums[v], result), df, previous + at);
    }
  }
}

}  // namespace rowflock::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
