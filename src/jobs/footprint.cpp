#include "jobs/footprint.hpp"

#include "k_means/assignment/nearest.hpp"
#include "k_means/plan.hpp"
#include "k_means/seeding/coreset.hpp"
#include "k_means/seeding/top_down.hpp"
#include "k_means/silhouette.hpp"

namespace rowflock::jobs {
namespace {

constexpr double megabyte = 1 << 20;

// For each row. A fit is its label and cost, and a list of centres has as much for each.
constexpr double fit_row = 12;
/// Its distance from the origin, the fit that guides samples, and Lloyd's label and bounds.
constexpr double lloyd_row = 8 + 2 * fit_row + 8;
/// Where sums are formed a few clusters at a time, rows are sorted by cluster.
constexpr double sorted_row = 20;
/// Its distance from the origin, the best fit, a list of six centres, and that sorting.
constexpr double hartigan_row = 8 + fit_row + 24 + sorted_row;
constexpr double descent_row = 220;
constexpr double bounded_row = 300;
constexpr double cosine_row = 8;
constexpr double weighted_row = 24;
constexpr double sparse_row = 24;

// For each value of C, which is held several times while it changes.
constexpr double predicted_entry = 24;
constexpr double sparse_entry = 30;
constexpr double lloyd_entry = 36;
constexpr double hartigan_entry = 44;
constexpr double descent_entry = 72;
/// For each centre, on every rank.
constexpr double center_state = 200;

// On every rank: buffers for reading, messages and sums, and the blocks of a search.
constexpr double buffers = 20 * megabyte;
constexpr double search_blocks = 24 * megabyte;
/// Those that hold a number of rows, for each column.
constexpr double dense_column = 2560;
constexpr double sparse_column = 512;
/// The sums of all clusters and their changes, in as many limbs as there can be.
constexpr double kept_entry = 160;
constexpr double few_sums = 16 * megabyte;

/// The eigensolver holds so many blocks of vectors, and W takes its room several times while it is
/// built.
constexpr double solver_blocks = 6;
constexpr double listed_neighbor = 40;
constexpr double grid_value = 2;
/// W is held as it was read and in local numbers for a moment.
constexpr double graph_vertex = 64;
constexpr double graph_entry = 28;

/// No row has more neighbours or eigenvectors than there are rows.
double at_most_square(double bytes, double rows) {
  return std::min(bytes, graph_vertex * rows);
}

double on_every_rank(double k, double cols, bool is_sparse, bool searches) {
  return buffers + (searches ? search_blocks : 0) + center_state * k +
         cols * (is_sparse ? sparse_column : dense_column);
}

/// The pool of k-means++ and its candidates, or the sample of a silhouette.
double replicated_samples(double rows, double cols, double k, bool is_sparse, bool scores) {
  constexpr double copies = 16;
  const auto n_centers = static_cast<Index>(k);
  const Index dim = std::max<Index>(1, static_cast<Index>(cols));
  const Index drawn = k_means::first_level(n_centers, dim);
  const double candidates = 12 * cols * static_cast<double>(k_means::most_candidates(drawn));
  const Index sample = std::max(k_means::pool_size(drawn, dim * Index{sizeof(float)}),
                                scores ? k_means::rows_for_silhouette(n_centers) : 0);
  const double most = std::min(rows, static_cast<double>(sample));
  return candidates +
         (is_sparse ? std::min(32 * megabyte, copies * most * cols) : copies * most * cols);
}

}  // namespace

Footprint kmeans_footprint(const KMeansOptions& options, Label most_k, bool is_weighted) {
  const bool descends = options.solver == Solver::gradient_descent;
  const bool is_bounded = options.min_size || options.max_size;
  const bool scores = most_k > options.n_clusters;
  const double besides = (options.metric == Metric::cosine ? cosine_row : 0) +
                         (is_weighted ? weighted_row : 0) + (options.n_init > 1 ? fit_row : 0) +
                         (scores ? fit_row : 0);
  const bool keeps_others = scores || options.n_init > 1;
  const double listed = options.n_nearest;
  const bool gives_memberships = descends && options.memberships;
  return {.of_shape = [=](double rows, double cols, bool is_sparse) -> MemoryCost {
    // A k or a list that is impossible has a message of its own.
    const double k = std::clamp<double>(most_k, 1, std::max(rows, 1.0));
    const bool are_many = k_means::is_large(static_cast<Index>(k), static_cast<Index>(cols)) ||
                          rows <= k_means::small_cluster * k;
    const double sums = kept_entry * k * (cols + 8);
    const bool sorts = sums > few_sums;
    const double solver = is_bounded ? bounded_row
                          : descends ? descent_row
                          : are_many ? hartigan_row
                                     : lloyd_row + (sorts ? sorted_row : 0);
    const double results = 8 + 2 * fit_row + 2 * fit_row * std::clamp(listed, 0.0, k);
    const double per_row = std::max(solver, results) + besides + (is_sparse ? sparse_row : 0) +
                           (gives_memberships ? 4 * k : 0);
    const double entry = (descends    ? descent_entry
                          : is_sparse ? sparse_entry
                          : are_many  ? hartigan_entry
                                      : lloyd_entry) +
                         (keeps_others ? 16 : 0);
    return {per_row * rows, entry * k * cols,
            on_every_rank(k, cols, is_sparse, are_many || listed > 0 || descends || is_bounded) +
                std::max(sorts ? 0 : sums, replicated_samples(rows, cols, k, is_sparse, scores))};
  }};
}

Footprint predict_footprint(const PredictOptions& options, Metric metric, Index k) {
  return {.of_shape = [=](double rows, double cols, bool is_sparse) -> MemoryCost {
    const auto listed = static_cast<double>(std::clamp<Index>(options.n_nearest, 0, k));
    const bool searches = listed > 0 || is_sparse || k_means::is_large(k, static_cast<Index>(cols));
    return {rows * (fit_row + 4 + (searches ? 8 + fit_row + 2 * fit_row * listed : 0) +
                    (metric == Metric::cosine ? cosine_row : 0) + (is_sparse ? sparse_row : 0)),
            predicted_entry * static_cast<double>(k) * cols,
            on_every_rank(static_cast<double>(k), cols, is_sparse, searches)};
  }};
}

double sample_rows(double rows, double cols, Label k) {
  const Index per_center = k_means::is_large(k, static_cast<Index>(cols))
                               ? k_means::dear_refinement_rows
                               : k_means::refinement_rows;
  return std::min(rows / k_means::sample_divisor, static_cast<double>(per_center * k));
}

Footprint graph_footprint(const NeighborOptions& options, Index eigenvectors) {
  const double solver = solver_blocks * sizeof(double) * static_cast<double>(eigenvectors);
  return {.per_value = grid_value,
          .per_row = solver + listed_neighbor * options.n_neighbors,
          .per_vertex = solver};
}

MemoryCost on_points(const Footprint& job, double rows, double cols, bool is_sparse) {
  if (job.of_shape) return job.of_shape(rows, cols, is_sparse);
  return {rows * ((is_sparse ? 0 : cols * job.per_value) + at_most_square(job.per_row, rows)),
          cols * at_most_square(job.per_column, rows)};
}

MemoryCost on_graph(const Footprint& job, double vertices, double entries) {
  return {vertices * (graph_vertex + at_most_square(job.per_vertex, vertices)) +
          graph_entry * entries};
}

}  // namespace rowflock::jobs
