// Picks the reader for a file, and decides whether a table holds points or a graph.

#include <cmath>
#include <filesystem>

#include "comm/exchange.hpp"
#include "core/rows.hpp"
#include "graph/assemble.hpp"
#include "io/fields.hpp"
#include "io/readers.hpp"

namespace rowflock {
namespace io {
namespace {

Graph nonzeros_off_diagonal(const Comm& comm, PointsView matrix) {
  const Index first = comm.sum_before(matrix.rows);
  Graph graph;
  comm.agree([&] {
    std::vector<double> row(matrix.dim);
    for (Index i = 0; i < matrix.rows; ++i) {
      copy_row(matrix, i, row);
      for (Index j = 0; j < matrix.dim; ++j) {
        if (row[j] == 0 || j == first + i) continue;
        graph.neighbors.push_back(j);
        graph.weights.push_back(row[j]);
      }
      graph.offsets.push_back(std::ssize(graph.neighbors));
    }
  });
  return graph;
}

bool could_be_similarity(const Comm& comm, PointsView table) {
  if (comm.sum(table.rows) != table.dim) return false;
  Graph graph = nonzeros_off_diagonal(comm, table);
  for (double& weight : graph.weights) weight = std::abs(weight);
  try {
    if (!is_tidy(comm, graph)) tidied(comm, graph, {});
    return true;
  } catch (const InputError&) {
    return false;
  }
}

bool could_be_edges(const Comm& comm, PointsView table) {
  if (table.dim != 2 && table.dim != 3) return false;
  const auto is_id = [](double value) { return value >= 0 && value == std::floor(value); };
  std::array<double, 3> row{};
  bool all_ids = true;
  for (Index i = 0; all_ids && i < table.rows; ++i) {
    copy_row(table, i, row);
    all_ids = is_id(row[0]) && is_id(row[1]);
  }
  return !comm.any(!all_ids);
}

/// A table's rows become whatever they are said to be.
void interpret(const Source& source, Input& input) {
  const Comm& comm = source.comm;
  const PointsView table = input.points();
  if (source.options.as == Content::similarity) {
    if (const Index rows = comm.sum(table.rows); rows != table.dim) {
      refuse("{} is {} × {}, and a similarity matrix is square", source.path, rows, table.dim);
    }
    input.data = accept_similarity(source, nonzeros_off_diagonal(comm, table), 0);
  } else if (source.options.as == Content::edges) {
    if (!could_be_edges(comm, table)) {
      refuse("{} is not an edge list: two columns of vertex IDs, and perhaps weights", source.path);
    }
    const Matrix<double> rows = to_doubles(table);
    EdgeList list;
    for (Index i = 0; i < rows.rows; ++i) {
      list.add({static_cast<Index>(std::min(rows(i, 0), 0x1p62)),
                static_cast<Index>(std::min(rows(i, 1), 0x1p62)), rows.cols == 3 ? rows(i, 2) : 1});
    }
    if (comm.any(std::ranges::any_of(list.ids.keys(), [](Index id) { return id >= 0x1p53; }))) {
      refuse("{}: vertex IDs of 2⁵³ and more are exact only in a text file", source.path);
    }
    std::tie(input.data, input.ids) = std::move(list).assemble(source);
  } else if (!source.options.as) {
    const bool square = could_be_similarity(comm, table);
    if (square || could_be_edges(comm, table)) {
      refuse(
          "{} could hold points or {}; say which with --as points, --as similarity or --as edges",
          source.path, square ? "a similarity matrix" : "an edge list");
    }
  }
  source.watch.lap("assemble");
}

Input dispatch(const Source& source) {
  const std::string extension = lower_case(std::filesystem::path(source.path).extension().string());
  const std::optional<Content> as = source.options.as;
  if (extension == ".mtx") return read_matrix_market(source);
  if (extension == ".graph" || extension == ".petsc") {
    if (as == Content::points) refuse("{} holds a graph, and this needs points", source.path);
    return extension == ".graph" ? read_metis(source) : read_petsc(source);
  }
  const bool named_as_edges = !as && (extension == ".edges" || extension == ".el");
  if (named_as_edges || (as == Content::edges && extension != ".npy"))
    return read_edge_list(source);
  Input input = extension == ".npy" ? read_npy(source) : read_table(source);
  if (as != Content::points) interpret(source, input);
  return input;
}

}  // namespace

Graph accept_similarity(const Source& source, Graph graph, Index base) {
  return source.naming_file([&] {
    if (is_tidy(source.comm, graph, base)) return std::move(graph);
    return tidied(source.comm, graph, {source.options.symmetrize, base});
  });
}

}  // namespace io

Input read_input(MPI_Comm caller, const std::string& path, const ReadOptions& options) {
  Stopwatch watch;
  const Comm comm(caller);
  Input input = io::dispatch({comm, path, options, watch});
  input.seconds = watch.phases();
  return input;
}

Input read_points(MPI_Comm comm, const std::string& path, ReadOptions options) {
  options.as = Content::points;
  return read_input(comm, path, options);
}

Matrix<double> read_replicated(MPI_Comm caller, const std::string& path,
                               const ReadOptions& options) {
  const Comm comm(caller);
  return concatenate_rows(comm, to_doubles(read_points(caller, path, options).points()));
}

}  // namespace rowflock
