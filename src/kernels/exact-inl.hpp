// Kernels on the rows as given, whose results have the same bits on every instruction set: the
// order of operations is fixed, and the build forbids fused multiply-adds. Included by kernels.cpp.

#if defined(ROWFLOCK_EXACT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ROWFLOCK_EXACT_INL
#undef ROWFLOCK_EXACT_INL
#else
#define ROWFLOCK_EXACT_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace rowflock::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Doubles = hn::ScalableTag<double>;
using DoubleVec = hn::Vec<Doubles>;
constexpr Index double_lanes = hn::MaxLanes(Doubles());
constexpr Index strands = 8;

HWY_INLINE DoubleVec load_doubles(const double* from) {
  return hn::LoadU(Doubles(), from);
}

HWY_INLINE DoubleVec load_doubles(const float* from) {
  return hn::PromoteTo(Doubles(), hn::LoadU(hn::Rebind<float, Doubles>(), from));
}

/// Sums in eight interleaved strands, however wide the vectors are, and then the columns left.
template <class A, class B>
HWY_INLINE double squared_distance(const A* a, const B* b, Index dim) {
  constexpr Index vectors = strands / double_lanes;
  double total = 0;
  Index j = 0;
  if (dim >= strands) {
    DoubleVec sums[vectors];
    for (DoubleVec& sum : sums) sum = hn::Zero(Doubles());
    for (; j + strands <= dim; j += strands) {
      for (Index v = 0; v < vectors; ++v) {
        const Index at = j + v * double_lanes;
        const DoubleVec difference = hn::Sub(load_doubles(a + at), load_doubles(b + at));
        sums[v] = hn::Add(sums[v], hn::Mul(difference, difference));
      }
    }
    HWY_ALIGN double s[strands];
    for (Index v = 0; v < vectors; ++v) hn::Store(sums[v], Doubles(), s + v * double_lanes);
    total = ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
  }
  for (Index left = dim % strands; left > 0; --left, ++j) {
    const double difference = static_cast<double>(a[j]) - static_cast<double>(b[j]);
    total += difference * difference;
  }
  return total;
}

/// Starts loading a row that is about to be read out of order.
template <class T>
HWY_INLINE void prefetch_row(const T* row, Index dim) {
  constexpr Index line = 64 / sizeof(T);
  for (Index j = 0; j < std::min(dim, 8 * line); j += line) hwy::Prefetch(row + j);
  hwy::Prefetch(row + dim - 1);
}

inline void distances_to_point(PointsView points, const double* point, double* squares) {
  std::visit(
      [&](const auto* x) HWY_ATTR {
        const Index dim = points.dim;
        for (Index i = 0; i < points.rows; ++i)
          squares[i] = squared_distance(x + i * dim, point, dim);
      },
      points.data);
}

inline void distances_to_own(PointsView points, const Matrix<double>& centers, const Label* labels,
                             double* squares) {
  std::visit(
      [&](const auto* x) HWY_ATTR {
        const Index dim = points.dim;
        const double* c = centers.values.data();
        for (Index i = 0; i < points.rows; ++i) {
          squares[i] = squared_distance(x + i * dim, c + labels[i] * dim, dim);
        }
      },
      points.data);
}

inline void distances(PointsView points, PointsView others, std::span<const Match> matches,
                      double* squares) {
  std::visit(
      [&](const auto* x, const auto* y) HWY_ATTR {
        const Index dim = points.dim;
        const Index last = std::ssize(matches) - 1;
        for (Index i = 0; i <= last; ++i) {
          prefetch_row(x + matches[std::min(i + 4, last)].row * dim, dim);
          squares[i] = squared_distance(x + matches[i].row * dim, y + matches[i].other * dim, dim);
        }
      },
      points.data, others.data);
}

/// Sums for `Rows` rows and a block of centres, with a centre in each lane.
template <Index Rows>
struct Tile {
  static constexpr Index vectors = table_block / double_lanes;
  DoubleVec sums[Rows * vectors];

  HWY_INLINE Tile() {
#pragma GCC unroll 8
    for (DoubleVec& sum : sums) sum = hn::Zero(Doubles());
  }

  HWY_INLINE void add_column(const double* x, const double* centers, Index dim, Index j) {
#pragma GCC unroll 8
    for (Index i = 0; i < Rows * vectors; ++i) {
      const DoubleVec difference =
          hn::Sub(hn::Load(Doubles(), centers + j * table_block + i % vectors * double_lanes),
                  hn::Set(Doubles(), x[i / vectors * dim + j]));
      sums[i] = hn::Add(sums[i], hn::Mul(difference, difference));
    }
  }
};

/// Every `Step`th of squared_distance()'s strands from `first` on, added in its order. They take
/// turns, so that the registers hold a tile and each load serves several terms.
template <Index Rows, Index Step>
HWY_INLINE Tile<Rows> sum_strands(const double* x, const double* centers, Index dim, Index first) {
  Tile<Rows> tile;
  if constexpr (Step == strands) {
    for (Index j = 0; j + strands <= dim; j += strands) tile.add_column(x, centers, dim, j + first);
  } else {
    tile = sum_strands<Rows, 2 * Step>(x, centers, dim, first);
    const Tile<Rows> other = sum_strands<Rows, 2 * Step>(x, centers, dim, first + Step);
#pragma GCC unroll 8
    for (Index i = 0; i < std::ssize(tile.sums); ++i)
      tile.sums[i] = hn::Add(tile.sums[i], other.sums[i]);
  }
  return tile;
}

/// squared_distance() for `Rows` rows and a block of centres.
template <Index Rows>
HWY_INLINE void squared_distances(const double* x, const double* centers, Index dim, double* out,
                                  Index stride) {
  Tile<Rows> tile = dim >= strands ? sum_strands<Rows, 1>(x, centers, dim, 0) : Tile<Rows>();
  for (Index j = dim - dim % strands; j < dim; ++j) tile.add_column(x, centers, dim, j);
#pragma GCC unroll 8
  for (Index i = 0; i < std::ssize(tile.sums); ++i)
    hn::StoreU(tile.sums[i], Doubles(),
               out + i / tile.vectors * stride + i % tile.vectors * double_lanes);
}

inline void distance_table(const Matrix<double>& rows, const Matrix<double>& blocks,
                           double* squares) {
  constexpr Index at_once = double_lanes;  // which makes eight vectors of sums
  const Index width = blocks.rows * table_block;
  for (Index b = 0; b < blocks.rows; ++b) {
    double* out = squares + b * table_block;
    Index i = 0;
    for (; i + at_once <= rows.rows; i += at_once)
      squared_distances<at_once>(&rows(i, 0), &blocks(b, 0), rows.cols, out + i * width, width);
    for (; i < rows.rows; ++i)
      squared_distances<1>(&rows(i, 0), &blocks(b, 0), rows.cols, out + i * width, width);
  }
}

template <class T>
DynamicRange digits_of(const T* values, Index count) {
  // Magnitudes order as their bit patterns do, with NaN above infinity.
  using Bits = hwy::MakeUnsigned<T>;
  constexpr Bits magnitude = ~Bits{0} >> 1U;
  Bits largest = 0;
  Bits below_finest = ~Bits{0};
#pragma omp simd reduction(max : largest) reduction(min : below_finest)
  for (Index i = 0; i < count; ++i) {
    const Bits bits = std::bit_cast<Bits>(values[i]) & magnitude;
    // Clearing the lowest set bit of a power of two takes at least half of it away.
    const T lowest_digit = std::bit_cast<T>(bits) - std::bit_cast<T>(bits & (bits - 1));
    largest = std::max(largest, bits);
    below_finest = std::min(below_finest, std::bit_cast<Bits>(lowest_digit) - 1);
  }
  if (!std::isfinite(std::bit_cast<T>(largest))) return {std::numeric_limits<double>::infinity()};
  if (largest == 0) return {};
  return {std::bit_cast<T>(largest),
          std::ldexp(1.0, std::ilogb(std::bit_cast<T>(below_finest + 1)))};
}

inline DynamicRange dynamic_range(PointsView points) {
  return std::visit([&](const auto* x) HWY_ATTR { return digits_of(x, points.rows * points.dim); },
                    points.data);
}

template <class T>
void scale_row(const T* x, Index dim, double factor, T* out) {
#pragma omp simd
  for (Index j = 0; j < dim; ++j) out[j] = static_cast<T>(x[j] * factor);
}

inline void scale_rows(PointsView points, std::span<const Local> list, const double* factors,
                       Points& out) {
  std::visit(
      [&]<class T>(const T* x) HWY_ATTR {
        const Index dim = points.dim;
        const Index rows = std::ssize(list);
        T* const scaled = shaped_as<T>(out, rows, dim);
        for (Index i = 0; i < rows; ++i) {
          prefetch_row(x + list[std::min(i + 4, rows - 1)] * dim, dim);
          scale_row(x + list[i] * dim, dim, factors[list[i]], scaled + i * dim);
        }
      },
      points.data);
}

/// FixedPoint::add() for a vector, which also takes the limbs out of the sums at `from`.
HWY_INLINE void move_limbs(DoubleVec value, std::span<const double> shifters, Index stride,
                           double* from, double* to) {
  const Doubles dd;
  Index at = 0;
  for (const double shifter : shifters) {
    const DoubleVec piece = hn::Sub(hn::Add(value, hn::Set(dd, shifter)), hn::Set(dd, shifter));
    value = hn::Sub(value, piece);
    hn::Store(hn::Add(hn::Load(dd, to + at), piece), dd, to + at);
    if (from != nullptr) hn::Store(hn::Sub(hn::Load(dd, from + at), piece), dd, from + at);
    at += stride;
  }
}

template <class T>
void accumulate_rows(const T* x, Index n_rows, Index dim, const double* weights, double unit,
                     std::span<const Move> moves, const FixedPoint& format, Matrix<double>& sums) {
  const Doubles dd;
  const std::span<const double> shifters = format.shifters();
  const Index stride = limb_stride(dim);
  // The last vector of a row holds its remaining columns, then `unit`, then zeros.
  const Index tail = dim / double_lanes * double_lanes;
  const auto in_row = hn::FirstN(dd, dim - tail);
  const DoubleVec after_row = hn::IfThenElseZero(hn::FirstN(dd, dim - tail + 1), hn::Set(dd, unit));
  const Index last = std::ssize(moves) - 1;
  for (Index i = 0; i <= last; ++i) {
    prefetch_row(x + moves[std::min(i + 6, last)].row * dim, dim);
    const Move move = moves[i];
    const DoubleVec weight = hn::Set(dd, weights != nullptr ? weights[i] : 1);
    const T* row = x + move.row * dim;
    const auto add = [&](DoubleVec values, Index j) HWY_ATTR {
      move_limbs(hn::Mul(values, weight), shifters, stride,
                 move.from >= 0 ? &sums(move.from, j) : nullptr, &sums(move.to, j));
    };
    for (Index j = 0; j < tail; j += double_lanes) add(load_doubles(row + j), j);
    if (HWY_LIKELY(move.row * dim + tail + double_lanes <= n_rows * dim)) {
      add(hn::IfThenElse(in_row, load_doubles(row + tail), after_row), tail);
    } else {
      T padded[double_lanes] = {};
      std::copy(row + tail, row + dim, padded);
      add(hn::IfThenElse(in_row, load_doubles(padded), after_row), tail);
    }
  }
}

inline void accumulate(PointsView points, const double* weights, double unit,
                       std::span<const Move> moves, const FixedPoint& format,
                       Matrix<double>& sums) {
  std::visit(
      [&](const auto* x) HWY_ATTR {
        accumulate_rows(x, points.rows, points.dim, weights, unit, moves, format, sums);
      },
      points.data);
}

}  // namespace rowflock::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
