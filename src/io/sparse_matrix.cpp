#include "io/sparse_matrix.hpp"

#include <cmath>

#include "io/column_choice.hpp"
#include "points/views.hpp"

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

/// Takes a rank's rows in order, into memory if they fit.
class RowSink {
 public:
  RowSink(const Source& source, Index dim, Index entries, double room) {
    held_.dim = dim;
    if (held_entry * static_cast<double>(entries) > room) {
      spool_.emplace(dim, source.memory.scratch());
      return;
    }
    held_.columns.reserve(entries);
    held_.values.reserve(entries);
  }

  /// The first `count` of these.
  void add(const Graph& rows, Index count) {
    const Buffer<std::int32_t> columns(rows.neighbors.begin(), rows.neighbors.end());
    const SparseView view{std::span(rows.offsets).first(count + 1), columns, rows.weights,
                          held_.dim};
    spool_ ? spool_->append(view) : append_rows(view, {0, count}, held_);
  }

  Input finish(const ColumnChoice& choice) && {
    Input input;
    input.choice = choice;
    if (spool_) {
      input.data = std::move(*spool_).source();
    } else {
      input.data = std::move(held_);
    }
    return input;
  }

 private:
  SparsePoints held_;
  std::optional<SparseSpool> spool_;
};

}  // namespace

ListedMatrix::ListedMatrix(const Source& source, Shape shape)
    : source_(source),
      shape_(std::move(shape)),
      layout_(Partition::even(shape_.rows, source.comm.size())) {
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
    // What one round sorts leaves room for the rows that are held.
    if (sorting / source.comm.size() > room_ + buffer_bytes / 2) {
      const double piece = (room_ / 8 + buffer_bytes / 2) / sorted_entry;
      spilled_.emplace(layout_, source.comm.size(), static_cast<Index>(piece),
                       1 + static_cast<Index>(shape_.entries / source.comm.size() / piece));
    }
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

void ListedMatrix::reserve(Buffer<Edge>& entries, Index count) const {
  entries.reserve(std::max<Index>(0, spilled_ ? spilled_->piece() + 2 * piece_entries : count));
}

void ListedMatrix::write_piece(Buffer<Edge>& entries) {
  choose(entries);
  spilled_->write(entries);
  entries.clear();
}

Input ListedMatrix::assemble_in_order(Index own_entries,
                                      const std::function<void(const Sink&)>& read) const {
  const Comm alone(MPI_COMM_SELF);
  Input input;
  source_.comm.agree([&] {
    RowSink sink(source_, columns_used(), std::max<Index>(0, own_entries), room_);
    read([&](Range rows, Buffer<Edge> entries) {
      choose(entries);
      for (Edge& entry : entries) entry.from -= rows.begin;
      sink.add(compress(alone, Partition::even(rows.size(), 1), std::move(entries), Repeats::add),
               rows.size());
    });
    input = std::move(sink).finish(choice_);
  });
  source_.watch.lap("read");
  return input;
}

Input ListedMatrix::assemble_in_rounds(Repeats repeats) {
  const Comm& comm = source_.comm;
  const Index own_entries = spilled_->plan_rounds(comm);
  std::optional<RowSink> sink;
  comm.agree([&] { sink.emplace(source_, columns_used(), own_entries, room_); });
  for (const Range round : spilled_->rounds()) {
    comm.report({"sorting", ratio(round.begin, layout_.of(0).size())});
    Buffer<Edge> entries;
    comm.agree([&] { entries = spilled_->read(round); });
    // The rows of a round are numbered by themselves.
    for (Edge& entry : entries) {
      const int owner = layout_.owner(entry.from);
      entry.from += owner * round.size() - round.begin - layout_.of(owner).begin;
    }
    const Graph rows = compress(comm, Partition::even(round.size() * comm.size(), comm.size()),
                                std::move(entries), repeats);
    comm.agree([&] {
      sink->add(rows,
                std::clamp<Index>(layout_.of(comm.rank()).size() - round.begin, 0, round.size()));
    });
  }
  return std::move(*sink).finish(choice_);
}

Input ListedMatrix::assemble(Buffer<Edge> entries, Repeats repeats, Index base) {
  const Comm& comm = source_.comm;
  Input input;
  if (spilled_) {
    comm.agree([&] { write_piece(entries); });
    entries = Buffer<Edge>();
    input = assemble_in_rounds(repeats);
  } else if (choose(entries); stays_sparse()) {
    const Graph rows = compress(comm, layout_, std::move(entries), repeats);
    comm.agree([&] {
      RowSink sink(source_, columns_used(), rows.offsets.back(), room_);
      sink.add(rows, rows.rows());
      input = std::move(sink).finish(choice_);
    });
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
