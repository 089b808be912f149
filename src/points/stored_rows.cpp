#include "points/stored_rows.hpp"

#include <cstring>
#include <utility>

#include "core/rows.hpp"
#include "points/blocks.hpp"

namespace rowflock {
namespace {

/// One more read costs as much as reading through so many bytes.
constexpr Index cheap_gap = 8 << 10;
constexpr Index longest_run = 256 << 10;
constexpr Index piece_bytes = 4 << 20;
constexpr Index rows_ahead = 4;

class HeldRows final : public DenseSource {
 public:
  HeldRows(const void* values, RowShape shape, std::shared_ptr<const void> owner = {})
      : DenseSource(shape.rows, shape.dim, shape.element),
        values_(static_cast<const std::byte*>(values)),
        owner_(std::move(owner)) {}

  const std::byte* held() const override { return values_; }

  void read(Index first, Index count, std::byte* out) const override {
    std::copy_n(values_ + first * row_bytes(), count * row_bytes(), out);
  }

  void take(std::span<const Local> list, std::byte* out) const override {
    const Index size = row_bytes();
    for (Index i = 0; i < std::ssize(list); ++i) {
      __builtin_prefetch(values_ + list[std::min(i + rows_ahead, std::ssize(list) - 1)] * size);
      std::memcpy(out + i * size, values_ + list[i] * size, size);
    }
  }

 private:
  const std::byte* values_;
  std::shared_ptr<const void> owner_;
};

class FiledRows final : public DenseSource {
 public:
  FiledRows(std::shared_ptr<const Bytes> bytes, Index offset, RowShape shape)
      : DenseSource(shape.rows, shape.dim, shape.element),
        bytes_(std::move(bytes)),
        offset_(offset) {}

  void verify() const override { bytes_->verify(); }
  bool is_streamed() const override { return true; }
  Index rows_streamed() const override { return streamed_; }

  void read(Index first, Index count, std::byte* out) const override {
    bytes_->read(offset_ + first * row_bytes(), std::span(out, count * row_bytes()));
    streamed_ += count;
  }

  void take(std::span<const Local> list, std::byte* out) const override {
    const Index size = row_bytes();
    Buffer<std::byte> run;
    for_each_run(list, cheap_gap / size, longest_run / size, [&](Range places, Range span) {
      if (places.size() == span.size())
        return read(span.begin, span.size(), out + places.begin * size);
      run.resize(longest_run);
      read(span.begin, span.size(), run.data());
      for (Index i = places.begin; i < places.end; ++i)
        std::memcpy(out + i * size, &run[(list[i] - span.begin) * size], size);
    });
  }

 private:
  std::shared_ptr<const Bytes> bytes_;
  Index offset_;
  mutable Index streamed_ = 0;
};

/// Each row is its values, and then their columns.
class FiledSparseRows final : public SparseSource {
 public:
  FiledSparseRows(std::shared_ptr<const Bytes> bytes, Index start, Buffer<Index> offsets,
                  Index n_cols)
      : SparseSource(std::ssize(offsets) - 1, n_cols),
        bytes_(std::move(bytes)),
        start_(start),
        offsets_(std::move(offsets)) {}

  bool is_streamed() const override { return true; }
  Index rows_streamed() const override { return streamed_; }
  Index entries(Index first, Index count) const override {
    return offsets_[first + count] - offsets_[first];
  }

  void read(Index first, Index count, SparsePoints& out) const override {
    const Index total = entries(first, count);
    Buffer<std::byte> raw(total * sparse_entry_bytes);
    bytes_->read(start_ + offsets_[first] * sparse_entry_bytes, raw);
    out.columns.resize(out.columns.size() + total);
    out.values.resize(out.values.size() + total);
    const std::byte* from = raw.data();
    for (Index row = first; row < first + count; ++row) {
      const Index at = out.offsets.back();
      const Index length = offsets_[row + 1] - offsets_[row];
      for (const auto part : {as_writable_bytes(std::span(out.values).subspan(at, length)),
                              as_writable_bytes(std::span(out.columns).subspan(at, length))}) {
        std::copy_n(from, part.size(), part.data());
        from += part.size();
      }
      out.offsets.push_back(at + length);
    }
    streamed_ += count;
  }

 private:
  std::shared_ptr<const Bytes> bytes_;
  Index start_;
  Buffer<Index> offsets_;
  mutable Index streamed_ = 0;
};

DensePointer held_as(PointsView points, std::shared_ptr<const void> owner) {
  return std::make_shared<HeldRows>(std::visit([](const void* x) { return x; }, points.data),
                                    RowShape{points.rows, points.dim, element_of(points)},
                                    std::move(owner));
}

class HeldSparseRows final : public SparseSource {
 public:
  explicit HeldSparseRows(SparsePoints points)
      : SparseSource(SparseView(points).rows(), points.dim), points_(std::move(points)) {}

  Index entries(Index first, Index count) const override {
    return entries_in(points_, {first, first + count});
  }
  void read(Index first, Index count, SparsePoints& out) const override {
    append_rows(points_, {first, first + count}, out);
  }

 private:
  SparsePoints points_;
};

}  // namespace

void DenseSource::take(std::span<const Local> list, std::byte* out) const {
  for_each_run(list, 0, rows(), [&](Range places, Range run) {
    read(run.begin, run.size(), out + places.begin * row_bytes());
  });
}

DensePointer borrow_rows(const void* values, Index n_rows, Index n_cols, Element element) {
  return std::make_shared<HeldRows>(values, RowShape{n_rows, n_cols, element});
}

DensePointer borrow_rows(PointsView points) {
  return held_as(points, {});
}

SparsePointer as_source(SparsePoints points) {
  return std::make_shared<HeldSparseRows>(std::move(points));
}

DensePointer as_source(Points points) {
  const auto owner = std::make_shared<Points>(std::move(points));
  return held_as(*owner, owner);
}

DensePointer rows_in(std::shared_ptr<const Bytes> bytes, Index offset, RowShape shape) {
  return std::make_shared<FiledRows>(std::move(bytes), offset, shape);
}

DenseWriter::DenseWriter(RowShape shape, std::shared_ptr<Scratch> scratch)
    : shape_(shape), scratch_(std::move(scratch)) {
  if (scratch_) {
    start_ = scratch_->size();
  } else if (shape.element == Element::float64) {
    points_ = Matrix<double>(shape.rows, shape.dim);
  } else if (shape.element == Element::float32) {
    points_ = Matrix<float>(shape.rows, shape.dim);
  } else {
    bytes_.resize(shape.rows * shape.row_bytes());
  }
}

std::byte* DenseWriter::next(Index count) {
  const Index offset = std::exchange(done_, done_ + count) * shape_.row_bytes();
  if (holds_points())
    return offset +
           std::visit([](auto& rows) { return reinterpret_cast<std::byte*>(rows.values.data()); },
                      points_);
  if (!scratch_) return bytes_.data() + offset;
  flush();
  bytes_.resize(count * shape_.row_bytes());
  return bytes_.data();
}

void DenseWriter::flush() {
  scratch_->append(bytes_);
  bytes_.clear();
}

DensePointer DenseWriter::source() && {
  if (holds_points()) return as_source(std::move(points_));
  if (scratch_) {
    flush();
    bytes_.shrink_to_fit();
    return rows_in(std::move(scratch_), start_, shape_);
  }
  const auto owner = std::make_shared<Buffer<std::byte>>(std::move(bytes_));
  return std::make_shared<HeldRows>(owner->data(), shape_, owner);
}

SparseSpool::SparseSpool(Index dim, std::shared_ptr<Scratch> scratch)
    : dim_(dim), scratch_(std::move(scratch)), start_(scratch_->size()) {}

void SparseSpool::append(SparseView rows) {
  Buffer<std::byte> raw;
  for (Index row = 0; row < rows.rows(); ++row) {
    const Index length = rows.offsets[row + 1] - rows.offsets[row];
    for (const auto part : {as_bytes(rows.values.subspan(rows.offsets[row], length)),
                            as_bytes(rows.columns.subspan(rows.offsets[row], length))}) {
      raw.resize(raw.size() + part.size());
      std::ranges::copy(part, raw.end() - std::ssize(part));
    }
    offsets_.push_back(offsets_.back() + length);
    if (std::ssize(raw) < longest_run && row + 1 < rows.rows()) continue;
    scratch_->append(raw);
    raw.clear();
  }
}

SparsePointer SparseSpool::source() && {
  return std::make_shared<FiledSparseRows>(std::move(scratch_), start_, std::move(offsets_), dim_);
}

void copy_rows(const Comm& comm, const DenseSource& mine, Range wanted, DenseWriter& to) {
  const Partition layout = comm.partition(mine.rows());
  const Range own = layout.of(comm.rank());
  const std::vector<Range> wishes = comm.allgather(wanted);
  const Index size = mine.row_bytes();
  const Index served = comm.max(Index{
      std::ranges::count_if(wishes, [&](Range wish) { return overlap(wish, own).size() > 0; })});
  const Index step = ceil_div(piece_bytes, size * std::max<Index>(served, 1));
  Buffer<std::byte> leaving;
  for_each_piece({0, std::ranges::max(wishes, {}, &Range::size).size()}, step, [&](Range piece) {
    const auto window = [&](Range wish) {
      return overlap(wish, {wish.begin + piece.begin, wish.begin + piece.end});
    };
    std::vector<Message<const std::byte>> sends;
    std::vector<Message<std::byte>> receives;
    comm.agree([&] {
      std::byte* const arrivals = to.next(std::max<Index>(0, window(wanted).size()));
      leaving.resize(served * piece.size() * size);
      std::byte* packed = leaving.data();
      for (int peer = 0; peer < comm.size(); ++peer) {
        const Range in = overlap(window(wanted), layout.of(peer));
        const Range out = overlap(window(wishes[peer]), own);
        std::byte* const place =
            in.size() > 0 ? arrivals + (in.begin - window(wanted).begin) * size : nullptr;
        if (out.size() > 0)
          mine.read(out.begin - own.begin, out.size(), peer == comm.rank() ? place : packed);
        if (peer == comm.rank()) continue;
        if (in.size() > 0) receives.push_back({peer, std::span(place, in.size() * size)});
        if (out.size() <= 0) continue;
        sends.push_back({peer, std::span(packed, out.size() * size)});
        packed += out.size() * size;
      }
      mine.verify();
    });
    comm.transfer(sends, receives);
  });
}

}  // namespace rowflock
