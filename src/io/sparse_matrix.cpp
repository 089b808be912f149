#include "io/sparse_matrix.hpp"

#include <cmath>

#include "core/counting_sort.hpp"
#include "io/column_choice.hpp"
#include "points/views.hpp"
#include "storage/file_bytes.hpp"

namespace rowflock::io {
namespace {

/// An entry is held so many times over while it is sorted into its row, and then takes this. For
/// cosine, its value is copied.
constexpr double sorted_entry = 3 * sizeof(Edge);
constexpr double held_entry = 2 * sizeof(double) + sizeof(std::int32_t);
constexpr double offset_bytes = 3 * sizeof(Index);
/// Up to so many columns, or so many places for each entry, dense rows take little more memory.
constexpr double narrow_columns = 1024;
constexpr double fair_filling = 4;
constexpr double buffer_bytes = 24 << 20;

Matrix<double> to_dense(const Graph& sparse, Index cols) {
  Matrix<double> points(sparse.rows(), cols, 0.0);
  for (const Edge& entry : entries_of(sparse, 0)) points(entry.from, entry.to) = entry.weight;
  return points;
}

}  // namespace

ListedMatrix::ListedMatrix(const Source& source, Shape shape)
    : source_(source),
      shape_(std::move(shape)),
      layout_(Partition::even(shape_.rows, source.comm.size())),
      spilled_by_rank_(source.comm.size(), 0) {
  const auto rows = static_cast<double>(shape_.rows);
  if (shape_.is_graph) {
    if (shape_.rows != shape_.cols) {
      refuse("{} is {} × {}, and a similarity matrix is square; for points, pass `as = points`",
             source.path, shape_.rows, shape_.cols);
    }
    if (!source.options.columns.empty() || !source.options.id_column.empty())
      refuse("`columns` and `id_column` do not apply to {}, which is read as a graph", source.path);
    source.check_graph_fits(rows, shape_.entries);
    return;
  }
  source.naming_file([&] { narrow<std::int32_t>(shape_.cols, "the number of columns"); });
  if (!source.options.id_column.empty()) refuse("{} has no IDs for `id_column`", source.path);
  choice_ = choose_columns(source, shape_.column_names, shape_.cols);
  const auto cols = static_cast<double>(columns_used());
  if (source.options.fills_narrow &&
      (cols <= narrow_columns ||
       (!source.is_shard && rows * cols <= fair_filling * shape_.entries)))
    shape_.is_sparse = false;
  const double sorting = sorted_entry * shape_.entries;
  if (!stays_sparse()) {
    source.room_for(
        {rows, cols, 0, false, (cols * sizeof(double) + shape_.id_bytes) * rows + sorting});
  } else {
    const bool is_plain = source.options.storage == Storage::plain;
    room_ = source.room_for(
        {rows, cols, is_plain ? 2 * sizeof(Edge) * shape_.entries : held_entry * shape_.entries,
         true, (offset_bytes + shape_.id_bytes) * rows, is_plain ? 0 : buffer_bytes});
    // What one round sorts leaves room for the rows that are held, and for rounds above the mean.
    if (sorting / source.comm.size() > room_ + buffer_bytes / 2)
      rounds_ = static_cast<Index>(
          std::ceil(sorting / source.comm.size() / (room_ / 8 + buffer_bytes / 2)));
  }
  if (choice_.features.empty()) return;
  places_.assign(shape_.cols, -1);
  for (Local j = 0; j < std::ssize(choice_.features); ++j) places_[choice_.features[j]] = j;
}

Index ListedMatrix::columns_used() const {
  return choice_.features.empty() ? shape_.cols : std::ssize(choice_.features);
}

void ListedMatrix::choose(Buffer<Edge>& entries) const {
  if (places_.empty()) return;
  for (Edge& entry : entries) entry.to = places_[entry.to];
  std::erase_if(entries, [](const Edge& entry) { return entry.to < 0; });
}

Index ListedMatrix::rows_per_round() const {
  return std::max<Index>(1, ceil_div(layout_.of(0).size(), rounds_));
}

void ListedMatrix::reserve(Buffer<Edge>& entries, Index count) const {
  entries.reserve(std::max<Index>(0, rounds_ > 1 ? 2 * piece_entries : count));
}

void ListedMatrix::write_by_round(Buffer<Edge>& entries) {
  if (!spilled_) spilled_ = make_scratch_file();
  choose(entries);
  const Index step = rows_per_round();
  Buffer<Index> rounds(entries.size());
  for (std::size_t e = 0; e < entries.size(); ++e) {
    const int owner = layout_.owner(entries[e].from);
    rounds[e] = (entries[e].from - layout_.of(owner).begin) / step;
    ++spilled_by_rank_[owner];
  }
  Buffer<Edge> sorted(entries.size());
  starts_.push_back(counting_sort(
      std::ssize(entries), rounds_, [&](Index e) { return rounds[e]; },
      [&](Index e, Index position) { sorted[position] = entries[e]; }));
  for (Index& start : starts_.back()) start = spilled_->size() + start * Index{sizeof(Edge)};
  spilled_->append(as_bytes(std::span(sorted)));
  entries.clear();
}

Input ListedMatrix::sparse_points(Index own_entries, Repeats repeats,
                                  const std::function<Buffer<Edge>(Index)>& entries_of) const {
  const Comm& comm = source_.comm;
  const Index step = rows_per_round();
  const Index own_rows = layout_.of(comm.rank()).size();
  SparsePoints held;
  held.dim = columns_used();
  std::optional<SparseSpool> spool;
  comm.agree([&] {
    if (rounds_ > 1 && held_entry * static_cast<double>(own_entries) > room_) {
      spool.emplace(held.dim, source_.memory.scratch());
    } else if (rounds_ > 1) {
      held.columns.reserve(own_entries);
      held.values.reserve(own_entries);
    }
  });
  for (Index round = 0; round < rounds_; ++round) {
    comm.report({"reading", ratio(round, rounds_)});
    Buffer<Edge> entries;
    comm.agree([&] { entries = entries_of(round); });
    // In a round, each rank has `step` rows.
    for (Edge& entry : entries) {
      const int owner = layout_.owner(entry.from);
      entry.from += (owner - round) * step - layout_.of(owner).begin;
    }
    Graph rows = compress(comm, Partition::even(step * comm.size(), comm.size()),
                          std::move(entries), repeats);
    rows.offsets.resize(1 + std::clamp<Index>(own_rows - round * step, 0, step));
    comm.agree([&] {
      SparsePoints next{std::move(rows.offsets),
                        {rows.neighbors.begin(), rows.neighbors.end()},
                        std::move(rows.weights),
                        held.dim};
      if (spool) return spool->append(next);
      if (rounds_ > 1) return append_rows(next, {0, SparseView(next).rows()}, held);
      held = std::move(next);
    });
  }
  Input input;
  input.choice = choice_;
  if (spool) {
    input.data = std::move(*spool).source();
  } else {
    input.data = std::move(held);
  }
  return input;
}

Input ListedMatrix::assemble_in_order(Index own_entries,
                                      const std::function<Buffer<Edge>(Range)>& read) {
  rounds_ = 1 + source_.comm.max(own_entries) / (2 * piece_entries);
  const Range mine = layout_.of(source_.comm.rank());
  const auto start_of = [&](Index round) {
    return std::min(mine.end, mine.begin + round * rows_per_round());
  };
  Input input = sparse_points(std::max<Index>(0, own_entries), Repeats::add, [&](Index round) {
    Buffer<Edge> entries = read({start_of(round), start_of(round + 1)});
    choose(entries);
    return entries;
  });
  source_.watch.lap("read");
  return input;
}

Input ListedMatrix::assemble(Buffer<Edge> entries, Repeats repeats, Index base) {
  const Comm& comm = source_.comm;
  Input input;
  if (rounds_ > 1) {
    comm.agree([&] { write_by_round(entries); });
    comm.allreduce(spilled_by_rank_);
    input = sparse_points(spilled_by_rank_[comm.rank()], repeats, [&](Index round) {
      Buffer<Edge> some;
      for (const Buffer<Index>& starts : starts_) {
        const std::size_t count = (starts[round + 1] - starts[round]) / sizeof(Edge);
        some.resize(some.size() + count);
        spilled_->read(starts[round], as_writable_bytes(std::span(some).last(count)));
      }
      return some;
    });
  } else if (choose(entries); stays_sparse()) {
    input = sparse_points(0, repeats, [&](Index /*round*/) { return std::move(entries); });
  } else if (shape_.is_graph) {
    double largest_diagonal = 0;
    std::erase_if(entries, [&](const Edge& e) {
      if (e.from == e.to) largest_diagonal = std::max(largest_diagonal, e.weight);
      return e.from == e.to;
    });
    input.data =
        accept_similarity(source_, compress(comm, layout_, std::move(entries), repeats), base);
    note_distances(comm, largest_diagonal, input);
  } else {
    const Graph rows = compress(comm, layout_, std::move(entries), repeats);
    input.choice = choice_;
    comm.agree([&] { input.data = Points(to_dense(rows, columns_used())); });
  }
  source_.watch.lap("assemble");
  return input;
}

}  // namespace rowflock::io
