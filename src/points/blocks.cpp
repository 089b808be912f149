#include "points/blocks.hpp"

#include <utility>

#include "core/rows.hpp"
#include "kernels/kernels.hpp"

namespace rowflock {
namespace {

constexpr Index block_entries = Index{1} << 16;

/// `fetch(out)` puts the rows there as they are stored, or returns where they lie.
template <class Fetch>
PointsView decoded(const DenseSource& source, Index count, RowBuffer& buffer, Fetch fetch) {
  const Index dim = source.dim();
  if (source.element() == Element::float64) {
    fetch(reinterpret_cast<std::byte*>(shaped_as<double>(buffer.dense, count, dim)));
  } else if (auto* const out = shaped_as<float>(buffer.dense, count, dim);
             source.element() == Element::float32) {
    fetch(reinterpret_cast<std::byte*>(out));
  } else {
    buffer.stored.resize(count * source.row_bytes());
    kernels::active().widen(source.element(), fetch(buffer.stored.data()), count * dim, out);
  }
  source.verify();
  return buffer.dense;
}

SparsePoints& cleared(SparsePoints& points, Index dim) {
  points.offsets.assign(1, 0);
  points.columns.clear();
  points.values.clear();
  points.dim = dim;
  return points;
}

void append_sparse(DataView points, Range rows, SparsePoints& to) {
  if (points.source() == nullptr) return append_rows(sparse(points), rows, to);
  std::get<const SparseSource*>(points.view)->read(rows.begin, rows.size(), to);
}

}  // namespace

Element element_of(DataView points) {
  if (points.is_sparse()) return Element::float64;
  if (points.source() != nullptr) return std::get<const DenseSource*>(points.view)->element();
  return std::holds_alternative<const float*>(dense(points).data) ? Element::float32
                                                                  : Element::float64;
}

std::optional<PointsView> in_place(DataView points) {
  if (points.is_sparse()) return {};
  if (points.source() == nullptr) return dense(points);
  const DenseSource& source = *std::get<const DenseSource*>(points.view);
  if (source.held() == nullptr || size_of(source.element()) < Index{sizeof(float)}) return {};
  if (source.element() == Element::float64)
    return PointsView(reinterpret_cast<const double*>(source.held()), source.rows(), source.dim());
  return PointsView(reinterpret_cast<const float*>(source.held()), source.rows(), source.dim());
}

DataView read_rows(DataView points, Range rows, RowBuffer& buffer) {
  if (const std::optional<PointsView> all = in_place(points)) return slice(*all, rows);
  if (points.is_sparse()) {
    if (points.source() == nullptr && rows.size() == points.rows()) return points;
    append_sparse(points, rows, cleared(buffer.sparse, points.dim()));
    if (points.source() != nullptr) points.source()->verify();
    return buffer.sparse;
  }
  const DenseSource& source = *std::get<const DenseSource*>(points.view);
  return decoded(source, rows.size(), buffer, [&](std::byte* out) -> const std::byte* {
    if (source.held() != nullptr) return source.held() + rows.begin * source.row_bytes();
    source.read(rows.begin, rows.size(), out);
    return out;
  });
}

DataView read_rows(DataView points, std::span<const Local> list, RowBuffer& buffer) {
  if (points.is_sparse()) {
    cleared(buffer.sparse, points.dim());
    for_each_run(list, 0, points.rows(),
                 [&](Range /*places*/, Range rows) { append_sparse(points, rows, buffer.sparse); });
    if (points.source() != nullptr) points.source()->verify();
    return buffer.sparse;
  }
  if (points.source() == nullptr) return buffer.dense = take_rows(dense(points), list);
  const DenseSource& source = *std::get<const DenseSource*>(points.view);
  return decoded(source, std::ssize(list), buffer, [&](std::byte* out) {
    source.take(list, out);
    return out;
  });
}

DataView zero_rows(DataView like, Index count, RowBuffer& buffer) {
  if (like.is_sparse()) {
    cleared(buffer.sparse, like.dim()).offsets.resize(count + 1, 0);
    return buffer.sparse;
  }
  if (element_of(like) == Element::float64)
    return buffer.dense = Matrix<double>(count, like.dim(), 0);
  return buffer.dense = Matrix<float>(count, like.dim(), 0);
}

Index entries_in(DataView points, Range rows) {
  if (points.source() == nullptr)
    return sparse(points).offsets[rows.end] - sparse(points).offsets[rows.begin];
  return std::get<const SparseSource*>(points.view)->entries(rows.begin, rows.size());
}

void for_each_range(DataView points, const std::function<void(Range)>& visit) {
  if (!points.is_sparse() || points.source() == nullptr)
    return for_each_piece({0, points.rows()},
                          points.is_sparse() ? points.rows() : cached_rows(points.dim()),
                          std::cref(visit));
  for (Range rows; rows.end < points.rows(); visit(rows)) {
    rows = {rows.end, std::min(points.rows(), rows.end + block_entries)};
    while (rows.size() > 1 && entries_in(points, rows) > block_entries) rows.end -= rows.size() / 2;
  }
}

void for_each_range(DataView points, std::span<const Local> list,
                    const std::function<void(Range)>& visit) {
  for (Range places; places.end < std::ssize(list); visit(places)) {
    places.begin = places.end;
    for (Index entries = 0; entries < block_entries && places.end < std::ssize(list); ++places.end)
      entries += 1 + entries_in(points, {list[places.end], list[places.end] + 1});
  }
}

void for_each_block(DataView points, const std::function<void(DataView, Range)>& visit) {
  RowBuffer buffer;
  for_each_range(points, [&](Range rows) { visit(read_rows(points, rows, buffer), rows); });
}

PointsView values_of(DataView block) {
  if (block.is_sparse()) return {sparse(block).values.data(), std::ssize(sparse(block).values), 1};
  PointsView values = dense(block);
  values.rows *= std::exchange(values.dim, 1);
  return values;
}

}  // namespace rowflock
