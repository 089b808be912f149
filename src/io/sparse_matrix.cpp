#include "io/sparse_matrix.hpp"

#include <unordered_map>

#include "io/column_choice.hpp"

namespace rowflock::io {
namespace {

void keep_columns(std::span<const Index> columns, Buffer<Edge>& entries) {
  std::unordered_map<Index, Index> places;
  for (const Index column : columns) places.emplace(column, places.size());
  std::erase_if(entries, [&](const Edge& entry) { return !places.contains(entry.to); });
  for (Edge& entry : entries) entry.to = places[entry.to];
}

Matrix<double> to_dense(const Graph& sparse, Index cols) {
  Matrix<double> points(sparse.rows(), cols, 0.0);
  for (const Edge& entry : entries_of(sparse, 0)) points(entry.from, entry.to) = entry.weight;
  return points;
}

}  // namespace

ListedMatrix::ListedMatrix(const Source& source, Shape shape) : source_(source), shape_(shape) {
  if (shape.is_graph) {
    if (shape.rows != shape.cols) {
      refuse("{} is {} × {}, and a similarity matrix is square; for points, pass `as = points`",
             source.path, shape.rows, shape.cols);
    }
    if (!source.options.columns.empty() || !source.options.id_column.empty())
      refuse("`columns` and `id_column` do not apply to {}, which is read as a graph", source.path);
    source.check_graph_fits(shape.rows, shape.entries);
    return;
  }
  source.naming_file([&] { narrow<std::int32_t>(shape.cols, "the number of columns"); });
  if (!source.options.id_column.empty()) refuse("{} has no IDs for `id_column`", source.path);
  choice_ = choose_columns(source, {}, {shape.cols});
  if (stays_sparse()) {
    source.check_fits(jobs::on_sparse_points(source.options.footprint, source.whole * shape.rows,
                                             columns_used(), source.whole * shape.entries));
  } else {
    source.check_fits(shape.rows, columns_used(), sizeof(double));
  }
}

Index ListedMatrix::columns_used() const {
  return choice_.features.empty() ? shape_.cols : std::ssize(choice_.features);
}

Input ListedMatrix::assemble(Buffer<Edge> entries, Repeats repeats, Index base) const {
  const Comm& comm = source_.comm;
  double largest_diagonal = 0;
  if (shape_.is_graph) {
    std::erase_if(entries, [&](const Edge& e) {
      if (e.from == e.to) largest_diagonal = std::max(largest_diagonal, e.weight);
      return e.from == e.to;
    });
  }
  if (!choice_.features.empty()) keep_columns(choice_.features, entries);
  Graph rows =
      compress(comm, Partition::even(shape_.rows, comm.size()), std::move(entries), repeats);
  Input input;
  input.choice = choice_;
  if (shape_.is_graph) {
    input.data = accept_similarity(source_, std::move(rows), base);
    note_distances(comm, largest_diagonal, input);
  } else if (stays_sparse()) {
    input.data = SparsePoints{std::move(rows.offsets),
                              {rows.neighbors.begin(), rows.neighbors.end()},
                              std::move(rows.weights),
                              columns_used()};
  } else {
    comm.agree([&] { input.data = Points(to_dense(rows, columns_used())); });
  }
  source_.watch.lap("assemble");
  return input;
}

}  // namespace rowflock::io
