// The product of two small matrices of doubles. Included by kernels.cpp.

#if defined(ROWFLOCK_MULTIPLY_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ROWFLOCK_MULTIPLY_INL
#undef ROWFLOCK_MULTIPLY_INL
#else
#define ROWFLOCK_MULTIPLY_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace rowflock::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// `Rows` rows and `table_block` columns of the product.
template <Index Rows>
HWY_INLINE void multiply_tile(const Matrix<double>& a, Index row, const Matrix<double>& b,
                              Index column, Matrix<double>& out) {
  const Doubles dd;
  constexpr Index vectors = table_block / double_lanes;
  Tile<Rows> tile;
  for (Index j = 0; j < a.cols; ++j) {
#pragma GCC unroll 8
    for (Index i = 0; i < Rows * vectors; ++i)
      tile.sums[i] =
          hn::MulAdd(hn::Set(dd, a(row + i / vectors, j)),
                     hn::LoadU(dd, &b(j, column + i % vectors * double_lanes)), tile.sums[i]);
  }
#pragma GCC unroll 8
  for (Index i = 0; i < Rows * vectors; ++i)
    hn::StoreU(tile.sums[i], dd, &out(row + i / vectors, column + i % vectors * double_lanes));
}

inline Matrix<double> multiply(const Matrix<double>& a, const Matrix<double>& b) {
  constexpr Index at_once = double_lanes;
  Matrix<double> out(a.rows, b.cols);
  for (Index row = 0; row < a.rows;) {
    const bool is_whole = row + at_once <= a.rows;
    for (Index column = 0; column < b.cols; column += table_block)
      is_whole ? multiply_tile<at_once>(a, row, b, column, out)
               : multiply_tile<1>(a, row, b, column, out);
    row += is_whole ? at_once : 1;
  }
  return out;
}

}  // namespace rowflock::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
