#include "k_means/rows/grid_cache.hpp"

#include "k_means/rows/dense_rows.hpp"

namespace rowflock::k_means {
namespace {

using kernels::GridRows;
using kernels::Word;

/// In a scratch file, a row's words are followed by its half norm and whether it is clipped.
constexpr Index extra_words = 2;

void make_room(GridRows& rows, Index count, const kernels::Grid& grid) {
  if (rows.count >= count) return;
  const float rounding = rows.rounding;
  rows = GridRows(count, grid);
  rows.rounding = rounding;
}

void set_row(GridRows& to, Index row, const Word* words, std::int32_t half_norm, bool clipped) {
  std::copy_n(words, to.words, &to.coordinates[(row - to.first) * to.words]);
  to.half_norms[row - to.first] = half_norm;
  to.clipped[row - to.first] = clipped ? 1 : 0;
}

}  // namespace

Index GridCache::row_bytes(const kernels::Grid& grid) {
  return (grid.words() + extra_words) * Index{sizeof(Word)};
}

GridCache::GridCache(const DenseRows& rows, const kernels::Grid& grid, double room)
    : rows_(rows), grid_(grid) {
  const auto count = static_cast<Index>(
      std::min(room / static_cast<double>(row_bytes(grid)), static_cast<double>(rows.size())));
  claim_ = {rows.workspace(), static_cast<double>(count * row_bytes(grid))};
  held_ = GridRows(count, grid);
  if (count == rows.size() || !grid.has_bytes || !rows.source().is_streamed() ||
      size_of(rows.source().element()) == 1)
    return;
  try {
    spool_ = rows.workspace().scratch();
  } catch (const SystemError&) {
    spool_.reset();  // it only saves time
  }
}

void GridCache::take_in(PointsView block, Range rows) {
  if (rows.begin < held_.count)
    held_.put(slice(block, {0, std::min(rows.end, held_.count) - rows.begin}), grid_, rows.begin);
  try {
    if (spool_ && rows.end > held_.count) spool(block, rows);
  } catch (const SystemError&) {
    spool_.reset();
  }
}

const GridRows& GridCache::covering(Range range, std::span<const Local> needed) {
  if (range.end <= held_.count) return held_;
  make_room(window_, range.size(), grid_);
  window_.first = range.begin;
  spool_&& range.begin >= held_.count ? unspool(range, needed) : round_again(needed);
  window_.rounding = piece_.rounding;
  return window_;
}

void GridCache::round_again(std::span<const Local> needed) {
  for_each_piece({0, std::ssize(needed)}, cached_rows(rows_.dim()), [&](Range piece) {
    const auto list = needed.subspan(piece.begin, piece.size());
    make_room(piece_, piece.size(), grid_);
    piece_.put(rows_.block(list, buffer_), grid_, 0);
    for (Index i = 0; i < piece.size(); ++i)
      set_row(window_, list[i], piece_.row(i), piece_.half_norm(i), piece_.is_clipped(i));
  });
}

Index GridCache::place_in_spool(Index row) const {
  return (row % interleaving * ceil_div(rows_.size(), interleaving) + row / interleaving) *
         row_bytes(grid_);
}

template <class Visit>
void GridCache::for_each_strand(Range rows, Visit visit) {
  for (Index first = rows.begin; first < std::min(rows.end, rows.begin + interleaving); ++first)
    visit(first, ceil_div(rows.end - first, interleaving));
}

void GridCache::spool(PointsView block, Range rows) {
  make_room(piece_, rows.size(), grid_);
  piece_.put(block, grid_, 0);
  for_each_strand(rows, [&](Index first, Index count) {
    records_.resize(count * (piece_.words + extra_words));
    Word* to = records_.data();
    for (Index i = first - rows.begin; i < rows.size(); i += interleaving) {
      to = std::copy_n(piece_.row(i), piece_.words, to);
      *to++ = piece_.half_norms[i];
      *to++ = piece_.clipped[i];
    }
    spool_->write(place_in_spool(first), as_bytes(std::span(records_)));
  });
}

void GridCache::unspool(Range range, std::span<const Local> needed) {
  const Index words = window_.words;
  for_each_strand(range, [&](Index first, Index count) {
    const auto is_in_strand = [&](Index row) { return row % interleaving == first % interleaving; };
    if (std::ranges::none_of(needed, is_in_strand)) return;
    records_.resize(count * (words + extra_words));
    spool_->read(place_in_spool(first), as_writable_bytes(std::span(records_)));
    for (Index i = 0; i < count; ++i) {
      const Word* from = &records_[i * (words + extra_words)];
      set_row(window_, first + i * interleaving, from, from[words], from[words + 1] != 0);
    }
  });
}

}  // namespace rowflock::k_means
