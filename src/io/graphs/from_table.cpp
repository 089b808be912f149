// Whether a table holds points or a graph, and the graph that it holds.

#include <cmath>

#include "core/rows.hpp"
#include "graph/assemble.hpp"
#include "graph/symmetry.hpp"
#include "io/readers.hpp"

namespace rowflock::io {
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

}  // namespace

void refuse_as_unclear(const std::string& path, std::string_view other) {
  refuse(
      "{} could hold points or {}; say which with `as = points`, `as = similarity`, `as = "
      "distances` or `as = edges`",
      path, other);
}

void interpret(const Source& source, Input& input) {
  const Comm& comm = source.comm;
  const PointsView table = input.points();
  if (source.options.as == Content::similarity) {
    if (const Index rows = comm.sum(table.rows); rows != table.dim) {
      refuse("{} is {} × {}, and a similarity matrix is square", source.path, rows, table.dim);
    }
    const Index first = comm.sum_before(table.rows);
    double largest_diagonal = 0;
    for (Index i = 0; i < table.rows; ++i) {
      const auto entry = [&](const auto* values) -> double {
        return values[i * table.dim + first + i];
      };
      largest_diagonal = std::max(largest_diagonal, std::visit(entry, table.data));
    }
    input.data = accept_similarity(source, nonzeros_off_diagonal(comm, table), 0);
    note_distances(comm, largest_diagonal, input);
  } else if (source.options.as == Content::edges) {
    if (!could_be_edges(comm, table)) {
      refuse("{} is not an edge list: two columns of vertex IDs, and perhaps weights", source.path);
    }
    const Matrix<double> rows = to_doubles(table);
    Buffer<Edge> edges;
    for (Index i = 0; i < rows.rows; ++i) {
      edges.push_back({static_cast<Index>(std::min(rows(i, 0), 0x1p62)),
                       static_cast<Index>(std::min(rows(i, 1), 0x1p62)),
                       rows.cols == 3 ? rows(i, 2) : 1});
    }
    if (comm.any(std::ranges::any_of(
            edges, [](Edge e) { return std::max(e.from, e.to) >= Index{1} << 53; }))) {
      refuse("{}: vertex IDs of 2⁵³ and more are exact only in a text file", source.path);
    }
    std::tie(input.data, input.ids) = assemble_edges(source, std::move(edges));
  } else if (!source.options.as) {
    const bool square = could_be_similarity(comm, table);
    if (square || could_be_edges(comm, table))
      refuse_as_unclear(source.path, square ? "a similarity matrix" : "an edge list");
  }
  source.watch.lap("assemble");
}

}  // namespace rowflock::io
