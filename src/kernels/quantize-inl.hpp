// Rounds points to a grid, in the same way on every instruction set, and for equal values of any
// type. Included by kernels.cpp.

#if defined(ROWFLOCK_QUANTIZE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ROWFLOCK_QUANTIZE_INL
#undef ROWFLOCK_QUANTIZE_INL
#else
#define ROWFLOCK_QUANTIZE_INL
#endif

HWY_BEFORE_NAMESPACE();
namespace rowflock::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Squared norms are added up to this, which stands for any point outside the ball.
constexpr auto outside = static_cast<std::int32_t>(Grid::radius * Grid::radius) + 1;
/// In fewer columns, some row comes near to the worst rounding anyway.
constexpr Index fewest_to_measure = 33;

/// Rounds up to `lanes` rows, and returns the largest squared error if it `Measures`. It reads and
/// writes whole vectors, so up to a block past the end of the last row.
template <bool Bytes, bool Measures>
HWY_INLINE float round_rows(const float* x, Index count, const Grid& grid, Index words, Word* out,
                            std::int32_t* norms) {
  using Coordinate = std::conditional_t<Bytes, std::uint8_t, std::uint16_t>;
  const Ints di;
  const Floats df;
  const hn::Rebind<Coordinate, Ints> narrow;
  const Index dim = std::ssize(grid.origin);
  const Index stored = words * Index{sizeof(Word) / sizeof(Coordinate)};
  const float* const origin = grid.in_floats.origin.data();
  const auto scale = hn::Set(df, grid.in_floats.scale);
  const auto edge = hn::Set(df, Bytes ? Grid::half_side : Grid::radius + 1);
  const auto add = [&](IntVec a, IntVec b)
                       HWY_ATTR { return hn::Min(hn::Add(a, b), hn::Set(di, outside)); };
  IntVec squares[lanes];
  IntVec errors[lanes];
  for (Index i = count; i < lanes; ++i) squares[i] = errors[i] = hn::Zero(di);
  const Index whole = dim / lanes * lanes;
  const auto in_row = hn::FirstN(df, dim - whole);
  for (Index i = 0; i < count; ++i, x += dim, out += words) {
    IntVec square = hn::Zero(di);
    auto error = hn::Zero(df);
    auto furthest = hn::Zero(df);
    const auto offsets = [&](Index j) HWY_ATTR {
      return hn::Mul(hn::Sub(hn::LoadU(df, x + j), hn::Load(df, origin + j)), scale);
    };
    const auto round = [&](hn::Vec<Floats> y, Index j) HWY_ATTR {
      const auto inside = hn::Clamp(y, hn::Neg(edge), edge);
      // The sum's lowest bits are the nearest integer.
      const auto shifter = hn::Set(df, 0x1.8p23F);
      const auto shifted = hn::Add(inside, shifter);
      const auto rounded = hn::Sub(shifted, shifter);
      const IntVec q = hn::Sub(hn::BitCast(di, shifted), hn::BitCast(di, shifter));
      square = Bytes ? hn::Add(square, hn::Mul(q, q)) : add(square, hn::Mul(q, q));
      if (Bytes) furthest = hn::Max(furthest, hn::Abs(y));
      if (Measures) error = hn::MulAdd(hn::Sub(inside, rounded), hn::Sub(inside, rounded), error);
      auto* const to = reinterpret_cast<Coordinate*>(out) + j;
      if constexpr (Bytes) {
        // TruncateTo would be quicker, but gives wrong bytes in Highway 1.0.3.
        hn::StoreU(hn::DemoteTo(narrow, hn::Add(q, hn::Set(di, byte_offset))), narrow, to);
      } else {
        hn::StoreU(hn::TruncateTo(narrow, hn::BitCast(hn::RebindToUnsigned<Ints>(), q)), narrow,
                   to);
      }
    };
    Index j = 0;
    for (; j < whole; j += lanes) round(offsets(j), j);
    for (; j < stored; j += lanes)
      round(j < dim ? hn::IfThenElseZero(in_row, offsets(j)) : hn::Zero(df), j);
    // A norm of bytes is below `outside`, and is negated for a point outside the cube.
    if (Bytes) norms[i] = hn::AllFalse(df, hn::Gt(furthest, edge)) ? 1 : -1;
    squares[i] = square;
    errors[i] = hn::BitCast(di, error);
  }
  reduce_rows([&](Index to, Index from) HWY_ATTR {
    squares[to] = add(evens(squares + from), odds(squares + from));
    if (Measures)
      errors[to] = hn::BitCast(
          di, hn::Add(hn::BitCast(df, evens(errors + from)), hn::BitCast(df, odds(errors + from))));
  });
  hn::Store(Bytes ? hn::Mul(squares[0], hn::Load(di, norms)) : squares[0], di, norms);
  return Measures ? hn::GetLane(hn::MaxOfLanes(df, hn::BitCast(df, errors[0]))) : 0;
}

/// Rounds a point near or beyond the edge of the ball, after projecting it.
template <class T>
void round_far_row(const T* x, const Grid& grid, GridRows& out, Index row) {
  const Index dim = std::ssize(grid.origin);
  const double reach = Grid::radius / std::sqrt(squared_distance(x, grid.origin.data(), dim));
  auto* const coordinates = reinterpret_cast<std::byte*>(&out.coordinates[row * out.words]);
  double norm = 0;
  double error = 0;
  for (Index j = 0; j < dim; ++j) {
    const double y = (x[j] - grid.origin[j]) * std::min(reach, grid.scale);
    const auto q = static_cast<std::int16_t>(std::nearbyint(y));
    std::memcpy(coordinates + j * sizeof q, &q, sizeof q);
    norm += q * q;
    error += (y - q) * (y - q);
  }
  out.half_norms[row] = static_cast<std::int32_t>(norm / 2);
  out.clipped[row] = reach < grid.scale ? 1 : 0;
  out.rounding = std::max(out.rounding, static_cast<float>(std::sqrt(error)));
}

/// What Grid::InFloats starts from.
template <class T>
HWY_INLINE void to_floats(const T* x, Index count, const Grid& grid, float* out) {
  const Index dim = std::ssize(grid.origin);
  if (grid.in_floats.is_whole_map) {
#pragma omp simd
    for (Index e = 0; e < count * dim; ++e) out[e] = static_cast<float>(x[e]);
    return;
  }
  const double* const origin = grid.origin.data();
  for (Index i = 0; i < count; ++i, x += dim, out += dim) {
#pragma omp simd
    for (Index j = 0; j < dim; ++j) out[j] = static_cast<float>((x[j] - origin[j]) * grid.scale);
  }
}

template <class T>
void quantize_rows(const T* x, Index n_rows, const Grid& grid, GridRows& out, Index first) {
  const Index dim = std::ssize(grid.origin);
  const bool measures = dim >= fewest_to_measure;
  float worst = measures ? 0 : static_cast<float>(dim) / 4;
  const Index most = std::min(lanes, n_rows);
  Buffer<float> floats(most * dim + block);
  Buffer<Word> words(most * out.words + block);
  for (Index top = 0; top < n_rows; top += lanes, x += lanes * dim) {
    const Index count = std::min(lanes, n_rows - top);
    const bool has_room = n_rows - top - count >= block;
    const float* from = floats.data();
    if constexpr (std::is_same_v<T, float>) {
      if (has_room && grid.in_floats.is_whole_map) from = x;
    }
    if (from == floats.data()) to_floats(x, count, grid, floats.data());
    Word* const place = &out.coordinates[(first + top) * out.words];
    Word* const to = has_room ? place : words.data();
    HWY_ALIGN std::int32_t norms[lanes] = {};
    worst = std::max(
        worst, out.has_bytes ? round_rows<true, true>(from, count, grid, out.words, to, norms)
               : measures    ? round_rows<false, true>(from, count, grid, out.words, to, norms)
                             : round_rows<false, false>(from, count, grid, out.words, to, norms));
    if (!has_room) std::copy_n(to, count * out.words, place);
    std::int32_t* const half_norms = &out.half_norms[first + top];
    std::uint8_t* const clipped = &out.clipped[first + top];
    for (Index i = 0; i < count; ++i) {
      half_norms[i] = std::abs(norms[i]) / 2;
      clipped[i] = norms[i] < 0 ? 1 : 0;
      if (HWY_UNLIKELY(norms[i] == outside)) round_far_row(x + i * dim, grid, out, first + top + i);
    }
  }
  // The squared errors were summed in float32 too.
  worst *= 1 + 0x1p-23F * static_cast<float>(dim);
  out.rounding = std::max(out.rounding, std::sqrt(worst) + grid.in_floats.error);
}

inline void quantize(PointsView points, const Grid& grid, GridRows& out, Index first) {
  std::visit([&](const auto* x) HWY_ATTR { quantize_rows(x, points.rows, grid, out, first); },
             points.data);
}

}  // namespace rowflock::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
