#include "jobs/footprint.hpp"
#include "k_means/assignment/nearest.hpp"

namespace rowflock::jobs {
namespace {

/// k-means holds X on the 16-bit grid, or at best on that of 8; a label, a cost and bounds for each
/// row; and C before and after a step.
constexpr double grid_value = 2;
constexpr double fitted_row = 28;
constexpr double center_entry = 16;
constexpr double listed_center = 12;
/// The eigensolver holds so many blocks of vectors, and W takes its room several times while it is
/// built.
constexpr double solver_blocks = 6;
constexpr double listed_neighbor = 40;
/// W is held as it was read and in local numbers for a moment.
constexpr double graph_vertex = 64;
constexpr double graph_entry = 28;
constexpr double sparse_row = 36;

/// No row has more neighbours or eigenvectors, and no job more centres, than there are rows.
double at_most_square(double bytes, double rows) {
  return std::min(bytes, graph_vertex * rows);
}

}  // namespace

Footprint kmeans_footprint(const KMeansOptions& options, Label most_k) {
  const bool descends = options.solver == Solver::gradient_descent;
  return {.per_value = k_means::is_large(most_k, 0) ? grid_value / 2 : grid_value,
          .per_row =
              fitted_row + listed_center * options.n_nearest +
              (descends && options.memberships ? sizeof(float) * static_cast<double>(most_k) : 0),
          .per_column = center_entry * most_k};
}

Footprint graph_footprint(const NeighborOptions& options, Index eigenvectors) {
  const double solver = solver_blocks * sizeof(double) * static_cast<double>(eigenvectors);
  return {.per_value = grid_value,
          .per_row = solver + listed_neighbor * options.n_neighbors,
          .per_vertex = solver};
}

Cost on_dense_points(const Footprint& job, double rows, double cols, double bytes_per_value) {
  return {rows * (cols * (bytes_per_value + job.per_value) + at_most_square(job.per_row, rows)),
          cols * at_most_square(job.per_column, rows)};
}

Cost on_sparse_points(const Footprint& job, double rows, double cols, double entries) {
  return {(sparse_row + job.per_row) * rows + 2 * sizeof(Edge) * entries, cols * job.per_column};
}

Cost on_graph(const Footprint& job, double vertices, double entries) {
  return {vertices * (graph_vertex + at_most_square(job.per_vertex, vertices)) +
          graph_entry * entries};
}

}  // namespace rowflock::jobs
