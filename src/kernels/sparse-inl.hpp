// The float32 screen for sparse rows. Included by kernels.cpp.

#if defined(ROWFLOCK_SPARSE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ROWFLOCK_SPARSE_INL
#undef ROWFLOCK_SPARSE_INL
#else
#define ROWFLOCK_SPARSE_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace rowflock::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <Index Vectors>
HWY_INLINE void sparse_dots_from(std::span<const std::int32_t> columns, const double* values,
                                 double scale, const Matrix<float>& by_column, Index first,
                                 float* dots) {
  const hn::ScalableTag<float> df;
  const Index width = hn::Lanes(df);
  hn::Vec<decltype(df)> sums[Vectors];
  for (auto& sum : sums) sum = hn::Zero(df);
  for (std::size_t e = 0; e < columns.size(); ++e) {
    const auto value = hn::Set(df, static_cast<float>(values[e] * scale));
    const float* centers = &by_column(columns[e], first);
#pragma GCC unroll 4
    for (Index v = 0; v < Vectors; ++v) {
      sums[v] = hn::MulAdd(value, hn::Load(df, centers + v * width), sums[v]);
    }
  }
  for (Index v = 0; v < Vectors; ++v) hn::StoreU(sums[v], df, dots + first + v * width);
}

inline void sparse_dots(std::span<const std::int32_t> columns, const double* values, double scale,
                        const Matrix<float>& by_column, float* dots) {
  const Index width = hn::Lanes(hn::ScalableTag<float>());
  Index first = 0;
  for (; first + 4 * width <= by_column.cols; first += 4 * width) {
    sparse_dots_from<4>(columns, values, scale, by_column, first, dots);
  }
  for (; first + 2 * width <= by_column.cols; first += 2 * width) {
    sparse_dots_from<2>(columns, values, scale, by_column, first, dots);
  }
  if (first < by_column.cols) sparse_dots_from<1>(columns, values, scale, by_column, first, dots);
}

}  // namespace rowflock::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
