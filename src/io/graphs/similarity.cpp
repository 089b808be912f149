// Checks on a matrix that is said to hold similarities.

#include <cmath>

#include "comm/repartition.hpp"
#include "core/rows.hpp"
#include "graph/assemble.hpp"
#include "graph/symmetry.hpp"
#include "io/readers.hpp"
#include "points/survey.hpp"

namespace rowflock::io {
namespace {

/// Judged on a few rows, by square roots, which squared and cosine distances pass too.
bool looks_like_distances(const Comm& comm, const Graph& matrix, double largest_diagonal) {
  const Index n = comm.sum(matrix.rows());
  if (n < 4 || comm.sum(std::ssize(matrix.neighbors)) / n < n / 2) return false;
  const std::vector<Local> own = stratified_rows(comm, matrix.rows(), 16, Random(0));
  const Index first = comm.sum_before(matrix.rows());
  Buffer<Index> numbers;
  Matrix<double> rows(std::ssize(own), n, 0.0);
  for (Index i = 0; i < rows.rows; ++i) {
    numbers.push_back(first + own[i]);
    for (Index e = matrix.offsets[own[i]]; e < matrix.offsets[own[i] + 1]; ++e)
      rows(i, matrix.neighbors[e]) = std::sqrt(matrix.weights[e]);
  }
  numbers = comm.concatenate(numbers);
  rows = concatenate_rows(comm, rows);
  const double slack = 1e-3 * std::ranges::max(rows.values);
  if (std::sqrt(comm.max(largest_diagonal)) > slack) return false;
  // Rows with a small entry between them are alike if it is a distance, and unlike otherwise.
  double entries = 0;
  double differences = 0;
  double products = 0;
  for (Index a = 0; a < rows.rows; ++a) {
    for (Index b = 0; b < rows.rows; ++b) {
      const double entry = rows(a, numbers[b]);
      double difference = 0;
      for (Index j = 0; a != b && j < n; ++j) {
        if (rows(a, j) > entry + rows(b, j) + slack) return false;
        if (j != numbers[a] && j != numbers[b]) difference += std::abs(rows(a, j) - rows(b, j));
      }
      entries += entry;
      differences += difference;
      products += entry * difference;
    }
  }
  return products * static_cast<double>(rows.rows * (rows.rows - 1)) > entries * differences;
}

}  // namespace

Graph accept_similarity(const Source& source, Graph graph, Index base) {
  source.comm.report({"building the graph"});
  return source.naming_file([&] {
    if (is_tidy(source.comm, graph, base)) return std::move(graph);
    return tidied(source.comm, graph, {source.options.symmetrize, base});
  });
}

void note_distances(const Comm& comm, double largest_diagonal, Input& input) {
  if (looks_like_distances(comm, std::get<Graph>(input.data), largest_diagonal))
    input.notes.emplace_back(
        "the matrix has a zero diagonal and obeys the triangle inequality; if it holds distances, "
        "pass `as = distances`");
}

}  // namespace rowflock::io
