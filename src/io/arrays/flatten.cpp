#include "io/arrays/flatten.hpp"

#include <cstring>
#include <ranges>

namespace rowflock::io {
namespace {

/// Boxes that must be rearranged are read in tiles of about so many values.
constexpr Index tile_values = Index{1} << 19;

Index volume(std::span<const Range> box) {
  return std::ranges::fold_left(box | std::views::transform(&Range::size), Index{1},
                                std::multiplies());
}

Index product(std::span<const Index> extents) {
  return std::ranges::fold_left(extents, Index{1}, std::multiplies());
}

/// Shows `visit` the few boxes that make up a range of the flattened axes from `axis` on.
template <class Visit>
void for_each_box(std::span<const Index> shape, std::size_t axis, Range cells, Box box,
                  const Visit& visit) {
  const Index inner = product(shape.subspan(axis + 1));
  for (Index first = cells.begin; first < cells.end;) {
    const Index slab = first / inner;
    const bool is_whole = first % inner == 0 && cells.end - first >= inner;
    box[axis] = {slab, is_whole ? cells.end / inner : slab + 1};
    const Index end = std::min(cells.end, box[axis].end * inner);
    is_whole
        ? visit(box)
        : for_each_box(shape, axis + 1, {first - slab * inner, end - slab * inner}, box, visit);
    first = end;
  }
}

/// Such a chunk is beyond HDF5's cache, and is read a line at a time unless it is read by itself.
bool has_large_chunks(const Array& array) {
  return !array.chunk.empty() && product(array.chunk) * size_of(array.element) >= 1 << 20;
}

/// Cuts a box along its slowest axes, and only between chunks.
template <class Visit>
void for_each_tile(const Array& array, Box box, std::size_t axis, const Visit& visit) {
  if (axis == box.size() || (volume(box) <= tile_values && !has_large_chunks(array)))
    return visit(box);
  const Range all = box[axis];
  const Index chunk = array.chunk.empty() ? 1 : array.chunk[axis];
  // A few lines of the first axis at once let a transposition write whole cache lines.
  const Index fewest = axis == 0 ? 16 : 1;
  const Index step =
      has_large_chunks(array)
          ? chunk
          : round_up(std::max(fewest, tile_values / (volume(box) / all.size())), chunk);
  for (Index first = all.begin; first < all.end; first = box[axis].end) {
    box[axis] = {first, std::min(all.end, (first / step + 1) * step)};
    for_each_tile(array, box, axis + 1, visit);
  }
}

/// Copies a packed box to where each step along an axis goes so many items further.
template <Index Item>
void scatter(const std::byte* from, std::span<const Range> box, std::span<const Index> strides,
             std::byte* to) {
  const Index inner = volume(box.subspan(1));
  const Index count = box[0].size();
  if (box.size() != 2 && box.size() != 1) {
    for (Index i = 0; i < count; ++i)
      scatter<Item>(from + i * inner * Item, box.subspan(1), strides.subspan(1),
                    to + i * strides[0] * Item);
    return;
  }
  for_each_piece({0, count}, strides[0] == 1 ? 16 : 1, [&](Range some) {
    for (Index j = 0; j < inner; ++j) {
      for (Index i = some.begin; i < some.end; ++i)
        std::memcpy(to + (i * strides[0] + j * strides.back()) * Item,
                    from + (i * inner + j) * Item, Item);
    }
  });
}

class Flattening {
 public:
  Flattening(const Array& array, bool transpose)
      : array_(array), shape_(array.shape), transpose_(transpose) {
    if (array.is_reversed) std::ranges::reverse(shape_);
    if (shape_.size() == 1) transpose_ = false;
    const Index cells = product(std::span(shape_).subspan(1));
    rows = transpose_ ? cells : shape_[0];
    cols = transpose_ ? shape_[0] : cells;
    for (std::size_t axis = 0; axis < shape_.size(); ++axis)
      strides_.push_back(!transpose_ ? product(std::span(shape_).subspan(axis + 1))
                         : axis == 0 ? 1
                                     : cols * product(std::span(shape_).subspan(axis + 1)));
    if (array.is_reversed) std::ranges::reverse(strides_);
  }

  bool is_as_stored() const {
    return shape_.size() == 1 || (shape_.size() == 2 ? transpose_ == array_.is_reversed
                                                     : !transpose_ && !array_.is_reversed);
  }

  /// So many rows end with a chunk.
  Index grain() const {
    const auto chunk = [&](std::size_t axis) {
      return array_.chunk.empty()
                 ? 1
                 : std::clamp<Index>(
                       array_.chunk[array_.is_reversed ? shape_.size() - 1 - axis : axis], 1,
                       std::max<Index>(shape_[axis], 1));
    };
    if (array_.chunk.empty() && !is_as_stored()) return 2048;
    return transpose_ ? std::max<Index>(1, chunk(1) * product(std::span(shape_).subspan(2)))
                      : chunk(0);
  }

  void read(Range wanted, std::byte* out) const {
    Box all;
    for (const Index extent : shape_) all.push_back({0, extent});
    const auto read_box = [&](Box box) {
      if (array_.is_reversed) std::ranges::reverse(box);
      is_as_stored() && !has_large_strips() ? array_.read(box, out)
                                            : rearrange(box, wanted.begin, out);
    };
    if (transpose_) return for_each_box(shape_, 1, wanted, all, read_box);
    all[0] = wanted;
    read_box(all);
  }

  Index rows;
  Index cols;

 private:
  bool has_large_strips() const {
    return has_large_chunks(array_) && product(std::span(array_.chunk).subspan(1)) <
                                           product(std::span(array_.shape).subspan(1));
  }

  void rearrange(const Box& box, Index first_row, std::byte* out) const {
    const Index item = size_of(array_.element);
    Buffer<std::byte> packed;
    for_each_tile(array_, box, 0, [&](const Box& tile) {
      packed.resize(volume(tile) * item);
      array_.read(tile, packed.data());
      Index place = -first_row * cols;
      for (std::size_t axis = 0; axis < tile.size(); ++axis)
        place += tile[axis].begin * strides_[axis];
      // Axes that follow each other in the rows too are one.
      Box merged;
      std::vector<Index> strides;
      for (std::size_t axis = 0; axis < tile.size(); ++axis) {
        if (axis > 0 && strides.back() == strides_[axis] * tile[axis].size()) {
          merged.back().end *= tile[axis].size();
          strides.back() = strides_[axis];
        } else {
          merged.push_back({0, tile[axis].size()});
          strides.push_back(strides_[axis]);
        }
      }
      (item == 1   ? scatter<1>
       : item == 2 ? scatter<2>
       : item == 4 ? scatter<4>
                   : scatter<8>)(packed.data(), merged, strides, out + place * item);
    });
  }

  const Array& array_;
  /// As its owner sees it.
  std::vector<Index> shape_;
  bool transpose_;
  /// In the rows, for each stored axis.
  std::vector<Index> strides_;
};

}  // namespace

RowReader flatten(const Array& array, bool transpose) {
  const Flattening flat(array, transpose);
  const auto chunk_bytes =
      static_cast<double>(array.chunk.empty() ? 0 : product(array.chunk) * size_of(array.element));
  return {.shape = {flat.rows, flat.cols, array.element},
          .read = [flat](Range rows, std::byte* out) { flat.read(rows, out); },
          .grain = flat.grain(),
          .stream = flat.is_as_stored() ? array.stream : nullptr,
          .bytes_besides = array.id_bytes * static_cast<double>(flat.rows),
          .buffers = 4 * chunk_bytes};
}

}  // namespace rowflock::io
