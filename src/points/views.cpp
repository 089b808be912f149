#include "points/views.hpp"
#include "core/dropped_rows.hpp"

#include <cstring>
#include <utility>

namespace rowflock {
namespace {

template <class Source>
class View : public Source {
 public:
  template <class... Shape>
  explicit View(std::shared_ptr<const Source> source, Shape... shape)
      : Source(shape...), base_(std::move(source)) {}

  void verify() const override { base_->verify(); }
  bool is_streamed() const override { return base_->is_streamed(); }
  Index rows_streamed() const override { return base_->rows_streamed(); }

 protected:
  std::shared_ptr<const Source> base_;
};

/// The number that a row had before others were dropped.
struct BeforeDropping {
  Buffer<Index> dropped;

  Local operator()(Index row) const { return static_cast<Local>(with_dropped(row, dropped)); }
};

template <class Origin>
Buffer<Local> origins(const Origin& origin, Index first, Index count) {
  Buffer<Local> list(count);
  for (Index i = 0; i < count; ++i) list[i] = origin(first + i);
  return list;
}

template <class Origin>
class SomeRows final : public View<DenseSource> {
 public:
  SomeRows(const DensePointer& source, Index n_rows, Origin origin)
      : View(source, n_rows, source->dim(), source->element()), origin_(std::move(origin)) {}

  void read(Index first, Index count, std::byte* out) const override {
    base_->take(origins(origin_, first, count), out);
  }
  void take(std::span<const Local> list, std::byte* out) const override {
    base_->take(origins([&](Index i) { return origin_(list[i]); }, 0, std::ssize(list)), out);
  }

 private:
  Origin origin_;
};

template <class Origin>
DensePointer some_rows(const DensePointer& source, Index n_rows, Origin origin) {
  return std::make_shared<SomeRows<Origin>>(source, n_rows, std::move(origin));
}

class SomeSparseRows final : public View<SparseSource> {
 public:
  SomeSparseRows(const SparsePointer& source, std::span<const Index> dropped)
      : View(source, source->rows() - std::ssize(dropped), source->dim()),
        origin_{{dropped.begin(), dropped.end()}} {}

  Index entries(Index first, Index count) const override {
    return count > 0
               ? base_->entries(origin_(first), origin_(first + count - 1) + 1 - origin_(first))
               : 0;
  }
  void read(Index first, Index count, SparsePoints& out) const override {
    for_each_run(origins(origin_, first, count), 0, count,
                 [&](Range /*places*/, Range run) { base_->read(run.begin, run.size(), out); });
  }

 private:
  BeforeDropping origin_;
};

class SomeColumns final : public View<DenseSource> {
 public:
  SomeColumns(const DensePointer& source, std::span<const Index> columns)
      : View(source, source->rows(), std::ssize(columns), source->element()) {
    for_each_run(std::vector<Local>(columns.begin(), columns.end()), 0, source->dim(),
                 [&](Range /*places*/, Range run) { runs_.push_back(run); });
  }

  void read(Index first, Index count, std::byte* out) const override {
    take(origins([](Index row) { return static_cast<Local>(row); }, first, count), out);
  }
  void take(std::span<const Local> list, std::byte* out) const override {
    const Index item = size_of(element());
    const Index step = cached_rows(base_->dim());
    Buffer<std::byte> whole(std::min(step, std::ssize(list)) * base_->row_bytes());
    for_each_piece({0, std::ssize(list)}, step, [&](Range piece) {
      base_->take(list.subspan(piece.begin, piece.size()), whole.data());
      for (Index i = 0; i < piece.size(); ++i) {
        for (const Range run : runs_)
          out = std::copy_n(&whole[i * base_->row_bytes() + run.begin * item], run.size() * item,
                            out);
      }
    });
  }

 private:
  std::vector<Range> runs_;
};

class ChangedRows final : public View<DenseSource> {
 public:
  ChangedRows(const DensePointer& source, Element type, std::function<void(Points&)> change)
      : View(source, source->rows(), source->dim(), type), change_(std::move(change)) {}

  void read(Index first, Index count, std::byte* out) const override {
    fetch(Range{first, first + count}, out);
  }
  void take(std::span<const Local> list, std::byte* out) const override { fetch(list, out); }

 private:
  template <class Which>
  void fetch(Which which, std::byte* out) const {
    RowBuffer buffer;
    const PointsView block = dense(read_rows(*base_, which, buffer));
    if (element_of(block) != element()) {
      buffer.dense = to_doubles(block);
    } else if (in_place(*base_)) {
      buffer.dense = take_rows(block, iota(block.rows));
    }
    if (change_) change_(buffer.dense);
    std::visit([&](const auto& rows) { std::ranges::copy(as_bytes(std::span(rows.values)), out); },
               buffer.dense);
  }

  std::function<void(Points&)> change_;
};

class ChangedSparseRows final : public View<SparseSource> {
 public:
  ChangedSparseRows(const SparsePointer& source, std::function<void(SparsePoints&, Index)> change)
      : View(source, source->rows(), source->dim()), change_(std::move(change)) {}

  Index entries(Index first, Index count) const override { return base_->entries(first, count); }
  void read(Index first, Index count, SparsePoints& out) const override {
    RowBuffer buffer;
    read_rows(*base_, Range{first, first + count}, buffer);
    change_(buffer.sparse, first);
    append_rows(buffer.sparse, {0, count}, out);
  }

 private:
  std::function<void(SparsePoints&, Index)> change_;
};

template <class Source>
class Parts : public Source {
 public:
  using Pointers = std::vector<std::shared_ptr<const Source>>;

  template <class... Rest>
  explicit Parts(const Pointers& parts, Rest... rest)
      : Source(layout_of(parts).total(), parts[0]->dim(), rest...),
        parts_(parts),
        layout_(layout_of(parts)) {}

  void verify() const override {
    for (const int part : std::exchange(unverified_, {})) parts_[part]->verify();
  }
  bool is_streamed() const override { return std::ranges::any_of(parts_, &Source::is_streamed); }
  Index rows_streamed() const override {
    Index sum = 0;
    for (const auto& part : parts_) sum += part->rows_streamed();
    return sum;
  }

 protected:
  /// The part that has this row, and its rows.
  std::pair<const Source&, Range> part_with(Index row) const {
    const int part = layout_.owner(row);
    if (unverified_.empty() || unverified_.back() != part) unverified_.push_back(part);
    return {*parts_[part], layout_.of(part)};
  }

  /// Calls `visit(part, first of its rows, count)`.
  template <class Visit>
  void for_each_part(Range rows, Visit visit) const {
    while (rows.size() > 0) {
      const auto [part, its] = part_with(rows.begin);
      visit(part, rows.begin - its.begin, overlap(rows, its).size());
      rows.begin = its.end;
    }
  }

  Pointers parts_;

 private:
  static Partition layout_of(const Pointers& parts) {
    std::vector<Index> counts;
    for (const auto& part : parts) counts.push_back(part->rows());
    return Partition(counts);
  }

  Partition layout_;
  mutable std::vector<int> unverified_;
};

class JoinedRows final : public Parts<DenseSource> {
 public:
  explicit JoinedRows(const Pointers& parts) : Parts(parts, parts[0]->element()) {}

  void read(Index first, Index count, std::byte* out) const override {
    for_each_part({first, first + count}, [&](const DenseSource& part, Index from, Index some) {
      part.read(from, some, out);
      out += some * row_bytes();
    });
  }
  void take(std::span<const Local> list, std::byte* out) const override {
    std::vector<Local> own;
    for (std::size_t i = 0; i < list.size(); own.clear()) {
      const auto [part, its] = part_with(list[i]);
      std::byte* const place = out + i * row_bytes();
      for (; i < list.size() && its.contains(list[i]); ++i)
        own.push_back(static_cast<Local>(list[i] - its.begin));
      part.take(own, place);
    }
  }
};

class JoinedSparseRows final : public Parts<SparseSource> {
 public:
  using Parts::Parts;

  Index entries(Index first, Index count) const override {
    Index sum = 0;
    for_each_part({first, first + count}, [&](const SparseSource& part, Index from, Index some) {
      sum += part.entries(from, some);
    });
    return sum;
  }
  void read(Index first, Index count, SparsePoints& out) const override {
    for_each_part({first, first + count}, [&](const SparseSource& part, Index from, Index some) {
      part.read(from, some, out);
    });
  }
};

}  // namespace

DensePointer only_rows(const DensePointer& source, std::span<const Local> rows) {
  return some_rows(source, std::ssize(rows), [rows](Index row) { return rows[row]; });
}

DensePointer only_rows(const DensePointer& source, Range rows) {
  if (rows.size() == source->rows()) return source;
  return some_rows(source, rows.size(),
                   [rows](Index row) { return static_cast<Local>(rows.begin + row); });
}

DensePointer without_rows(const DensePointer& source, std::span<const Index> dropped) {
  if (dropped.empty()) return source;
  return some_rows(source, source->rows() - std::ssize(dropped),
                   BeforeDropping{{dropped.begin(), dropped.end()}});
}

SparsePointer without_rows(const SparsePointer& source, std::span<const Index> dropped) {
  return dropped.empty() ? source : std::make_shared<SomeSparseRows>(source, dropped);
}

DensePointer only_columns(const DensePointer& source, std::span<const Index> columns) {
  return std::make_shared<SomeColumns>(source, columns);
}

DensePointer only_columns(const DensePointer& source, Range columns) {
  if (columns.size() == source->dim()) return source;
  return only_columns(source, iota<Index>(columns.size(), columns.begin));
}

DensePointer changed(const DensePointer& source, Element element,
                     std::function<void(Points&)> change) {
  return std::make_shared<ChangedRows>(source, element, std::move(change));
}

SparsePointer changed(const SparsePointer& source,
                      std::function<void(SparsePoints&, Index)> change) {
  return std::make_shared<ChangedSparseRows>(source, std::move(change));
}

DensePointer joined(const std::vector<DensePointer>& parts) {
  return parts.size() == 1 ? parts[0] : std::make_shared<JoinedRows>(parts);
}

SparsePointer joined(const std::vector<SparsePointer>& parts) {
  return parts.size() == 1 ? parts[0] : std::make_shared<JoinedSparseRows>(parts);
}

}  // namespace rowflock
