#include "spectral/assign.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/rows.hpp"
#include "rowflock/kmeans.hpp"

namespace rowflock {
namespace {

Buffer<Label> cluster_rows(const Comm& comm, Matrix<double> rows, const SpectralOptions& options) {
  for (Index v = 0; options.laplacian == Laplacian::symmetric && v < rows.rows; ++v) {
    const double length =
        std::sqrt(std::inner_product(&rows(v, 0), &rows(v, 0) + rows.cols, &rows(v, 0), 0.0));
    for (double& entry : rows.row(v)) entry = length > 0 ? entry / length : 0;
  }
  return kmeans(comm.raw(), rows,
                {.n_clusters = static_cast<Label>(rows.cols), .seed = options.seed})
      .labels;
}

/// Clusters, with the weight between each two of them, on every rank.
class Quotient {
 public:
  Quotient(const LocalGraph& graph, Buffer<Label> labels, Index k, double regularization)
      : labels_(std::move(labels)),
        ties_(k, k, 0.0),
        volumes_(k, 0.0),
        alive_(iota<Label>(k)),
        merged_into_(alive_) {
    const Buffer<Label> all = graph.halo.extended(labels_);
    for (Index v = 0; v < graph.rows(); ++v) {
      double* const ties = &ties_(all[v], 0);
      graph.for_each_edge(v, [&](Local u, double weight) { ties[all[u]] += weight; });
      volumes_[all[v]] += regularization;
    }
    graph.comm().allreduce(ties_.values);
    graph.comm().allreduce(volumes_);
    for (Index c = 0; c < k; ++c)
      volumes_[c] = std::accumulate(&ties_(c, 0), &ties_(c, 0) + k, volumes_[c] + 1e-300);
  }

  double normalized_cut() const {
    double sum = 0;
    for (const Label c : alive_) sum += 1 - ties_(c, c) / volumes_[c];
    return sum;
  }

  /// Each merge is the one that leaves the smallest normalized cut.
  void merge_down_to(Index k) {
    while (std::ssize(alive_) > k) {
      std::tuple<double, Label, Label> best{-std::numeric_limits<double>::infinity(), 0, 0};
      for (const Label a : alive_) {
        for (const Label b : alive_) {
          if (a >= b) continue;
          const double together =
              (ties_(a, a) + ties_(b, b) + 2 * ties_(a, b)) / (volumes_[a] + volumes_[b]);
          best = std::max(best,
                          {together - ties_(a, a) / volumes_[a] - ties_(b, b) / volumes_[b], a, b});
        }
      }
      const auto [gain, kept, dropped] = best;
      for (const Label c : alive_) ties_(kept, c) += ties_(dropped, c);
      for (const Label c : alive_) ties_(c, kept) += ties_(c, dropped);
      volumes_[kept] += volumes_[dropped];
      std::erase(alive_, dropped);
      std::ranges::replace(merged_into_, dropped, kept);
    }
  }

  Buffer<Label> labels() && {
    for (Label& c : merged_into_)
      c = static_cast<Label>(std::ranges::find(alive_, c) - alive_.begin());
    for (Label& label : labels_) label = merged_into_[label];
    return std::move(labels_);
  }

 private:
  Buffer<Label> labels_;
  Matrix<double> ties_;
  std::vector<double> volumes_;
  Buffer<Label> alive_;
  Buffer<Label> merged_into_;
};

}  // namespace

Buffer<Label> assign_clusters(const LocalGraph& graph, const Matrix<double>& vectors, Label k,
                              const SpectralOptions& options, double regularization) {
  Buffer<Label> direct = cluster_rows(graph.comm(), take_columns(vectors, {0, k}), options);
  const Index finer = std::min<Index>(vectors.cols, k + 3);
  if (finer == k) return direct;
  Quotient plain(graph, std::move(direct), k, regularization);
  Quotient merged(graph, cluster_rows(graph.comm(), take_columns(vectors, {0, finer}), options),
                  finer, regularization);
  merged.merge_down_to(k);
  return std::move(1.5 * merged.normalized_cut() < plain.normalized_cut() ? merged : plain)
      .labels();
}

void number_by_first_vertex(const LocalGraph& graph, Buffer<Label>& labels, Label k) {
  std::vector<Index> first(k, std::numeric_limits<Index>::max());
  for (Index v = graph.rows() - 1; v >= 0; --v) first[labels[v]] = graph.halo.global(v);
  graph.comm().allreduce(first, MPI_MIN);
  Buffer<Label> order = iota<Label>(k);
  std::ranges::sort(order, {}, [&](Label label) { return first[label]; });
  std::vector<Label> number(k);
  for (Label i = 0; i < k; ++i) number[order[i]] = i;
  for (Label& label : labels) label = number[label];
}

}  // namespace rowflock
