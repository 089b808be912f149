#include "spectral/disconnected.hpp"

#include <array>
#include <cmath>

#include "comm/sums.hpp"
#include "graph/renumbering.hpp"

namespace rowflock {

Matrix<double> contrast(const LocalGraph& graph, const Matrix<double>& sides, Laplacian laplacian) {
  const Buffer<double> degrees = graph.degrees();
  std::array<double, 2> overlaps{0, 0};
  for (Index v = 0; v < graph.rows(); ++v) {
    const double mass = laplacian == Laplacian::unnormalized || degrees[v] == 0 ? 1 : degrees[v];
    const double whole = laplacian == Laplacian::symmetric ? std::sqrt(mass) : mass;
    for (const int side : {0, 1}) overlaps[side] += sides(v, side) * whole;
  }
  graph.comm().allreduce(overlaps);
  Matrix<double> vector(graph.rows(), 1);
  for (Index v = 0; v < graph.rows(); ++v) {
    vector(v, 0) = sides(v, 0) / overlaps[0] - sides(v, 1) / overlaps[1];
  }
  standardize_columns(graph.comm(), vector);
  return vector;
}

Embedding unfold(const LocalGraph& graph, const Components& components, const Buffer<Label>& sides,
                 const Buffer<double>& weights, const EmbedRequest& request, Stopwatch& watch) {
  const Comm& comm = graph.comm();
  const std::vector<double> loads = sum_by_label(comm, weights, sides, 2);
  const Label heavier = loads[1] > loads[0] ? 1 : 0;
  const Buffer<double> totals = reduce_at_roots(graph.halo, components.roots, weights, std::plus());
  std::pair<double, Index> heaviest{0, 0};
  for (Index v = 0; v < graph.rows(); ++v) {
    if (sides[v] == heavier) heaviest = std::max(heaviest, {totals[v], graph.halo.global(v)});
  }
  const double most = comm.max(heaviest.first);
  const Index root = comm.max(heaviest.first == most ? heaviest.second : -1);
  const Renumbering to_part =
      Renumbering::keeping(graph, [&](Index v) { return components.roots[v] == root; });
  LocalGraph part = to_part.apply(graph);

  // What a checkpoint holds without this mark is not of this component.
  const Kept mark(request.journal, "component", [](Archive& /*archive*/) {});
  if (request.journal != nullptr && !mark.restored()) request.journal->drop_rest();
  Embedding found{Matrix<double>(part.rows(), 2, 0.0), {}};
  if (part.total_rows() > 1) found = embed(part, Buffer<Label>(part.rows(), 0), 1, request, watch);
  Matrix<double>& vectors = found.vectors;
  vectors = take_columns(vectors, {1, vectors.cols});
  constexpr double beyond = 2;  // the vectors have unit length
  vectors.values = to_part.backward(vectors.values, vectors.cols, 0.0);
  vectors.rows = graph.rows();
  for (Index v = 0; v < graph.rows(); ++v) {
    if (components.roots[v] != root)
      std::ranges::fill(vectors.row(v), sides[v] == 0 ? beyond : -beyond);
  }
  return found;
}

}  // namespace rowflock
