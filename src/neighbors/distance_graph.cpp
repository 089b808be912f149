// The neighbour graph of points that are known only by their distances.

#include <array>
#include <cmath>

#include "core/rows.hpp"
#include "graph/assemble.hpp"
#include "graph/symmetry.hpp"
#include "neighbors/affinity.hpp"
#include "neighbors/copies.hpp"
#include "points/intake.hpp"

namespace rowflock {
namespace {

using namespace neighbors;

/// Distances from a matrix product leave about this much of the largest one on the diagonal.
constexpr double diagonal_rounding = 1e-3;

/// All of a dense row, or the entries that a sparse one holds, with the distance in place of its
/// square.
void list_row(DataView distances, Index i, std::vector<Neighbor>& list) {
  list.clear();
  with_values(distances, i, [&](auto values, auto column_of) {
    for (Index place = 0; place < std::ssize(values); ++place)
      list.push_back({values[place], column_of(place)});
  });
}

void check_row(Index self, const std::vector<Neighbor>& list) {
  double largest = 0;
  for (const auto [distance, column] : list) largest = std::max(largest, distance);
  for (const auto [distance, column] : list) {
    if (!(distance >= -1e-6 * largest && distance <= largest_value))
      refuse("the entry ({}, {}), counting from 0, is {}, which is no distance", self, column,
             distance);
    if (column == self && distance > diagonal_rounding * largest)
      refuse(
          "the entry ({0}, {0}), counting from 0, is {1}, and distances have 0 there; see `as = "
          "similarity`",
          self, distance);
  }
}

/// With one triangle left out, a row would not show its nearest neighbours.
void check_both_triangles(const Comm& comm, DataView distances) {
  const Index first = comm.sum_before(distances.rows());
  std::array<Index, 2> filled{0, 0};
  std::vector<Neighbor> list;
  for (Index i = 0; i < distances.rows() && filled[0] + filled[1] < 2; ++i) {
    list_row(distances, i, list);
    for (const auto [distance, column] : list) {
      if (distance > 0 && column != first + i) filled[column > first + i ? 1 : 0] = 1;
    }
  }
  comm.allreduce(filled, MPI_MAX);
  if (filled[0] != filled[1])
    refuse("only the {} triangle holds distances; add the matrix to its transpose",
           filled[0] != 0 ? "lower" : "upper");
}

/// Each row's nearest columns among those that are `wanted(row, column)`. A short list repeats its
/// last entry, and an empty one names the row itself.
template <class Wanted>
Matrix<Neighbor> nearest_columns(const Comm& comm, DataView distances, Index count, Wanted wanted) {
  const Index first = comm.sum_before(distances.rows());
  Matrix<Neighbor> nearest;
  comm.agree([&] {
    nearest = Matrix<Neighbor>(distances.rows(), count);
    std::vector<Neighbor> list;
    for (Index i = 0; i < nearest.rows; ++i) {
      list_row(distances, i, list);
      check_row(first + i, list);
      std::erase_if(list,
                    [&](const Neighbor& n) { return n.row == first + i || !wanted(i, n.row); });
      if (list.empty()) list.push_back({1, first + i});
      const Index found = std::min(count, std::ssize(list));
      std::ranges::partial_sort(list, list.begin() + found, {},
                                [](const Neighbor& n) { return std::pair(n.square, n.row); });
      for (Index j = 0; j < count; ++j) {
        const Neighbor& n = list[std::min(j, found - 1)];
        nearest(i, j) = {std::pow(std::max(n.square, 0.0), 2), n.row};
      }
    }
  });
  return nearest;
}

/// For each local point, the lowest row at a distance of 0.
Buffer<Index> first_copies(const Comm& comm, const Matrix<Neighbor>& nearest) {
  Buffer<Index> firsts = iota<Index>(nearest.rows, comm.sum_before(nearest.rows));
  for (Index i = 0; i < nearest.rows; ++i) {
    // Ties go to the lowest row.
    if (nearest(i, 0).square == 0) firsts[i] = std::min(firsts[i], nearest(i, 0).row);
  }
  return firsts;
}

}  // namespace

Graph distance_graph(MPI_Comm caller, DataView distances, const NeighborOptions& options) {
  const Comm comm(caller);
  const Index n = check_shape(comm, distances).total();
  if (n != distances.dim())
    refuse("the matrix is {} × {}, and one of distances is square", n, distances.dim());
  if (distances.source() != nullptr)
    refuse("a matrix of distances must be in memory, and not a source");
  if (distances.is_sparse()) comm.agree([&] { check_structure(sparse(distances)); });
  const Index count = count_neighbors(options, n);
  Matrix<Neighbor> nearest =
      nearest_columns(comm, distances, count, [](Index /*row*/, Index /*column*/) { return true; });
  check_both_triangles(comm, distances);
  Buffer<Index> firsts = first_copies(comm, nearest);
  if (copies_crowd(comm, firsts, count) && std::holds_alternative<PointsView>(distances.view)) {
    // This is no longer than one row.
    const Buffer<Index> all = comm.concatenate(firsts);
    nearest = nearest_columns(comm, distances, count,
                              [&](Index i, Index j) { return all[j] == j && j != firsts[i]; });
    link_copies(comm, firsts, nearest);
  }
  Graph graph =
      weigh_neighbors(comm, rows_of(nearest), squares_of(nearest), false, options.affinity);
  if (!is_tidy(comm, graph)) graph = tidied(comm, graph, {.symmetrize = true});
  graph.first_copies = std::move(firsts);
  return graph;
}

}  // namespace rowflock
