#include "k_means/silhouette.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "comm/sums.hpp"
#include "core/rows.hpp"
#include "points/directions.hpp"
#include "points/survey.hpp"

// The sample is sorted by cluster and cut into strips. One rank takes the distances from a strip to
// itself and to all later rows, and each counts for both of its ends. The strips do not depend on
// the number of ranks, and so neither does any sum.

namespace rowflock::k_means {
namespace {

/// Rows are made dense a few at a time: about so many values, and enough rows for the kernel.
constexpr Index dense_values = 1 << 20;
constexpr Index fewest_at_once = 8;
constexpr Index most_at_once = 64;
/// There are up to about twice as many.
constexpr Index fewest_strips = 32;

/// A strip holds whole clusters, or a part of one.
struct Strips {
  explicit Strips(std::span<const Index> sizes) : of_cluster(sizes.size()) {
    const Index n = std::reduce(sizes.begin(), sizes.end());
    const Index height = round_up(ceil_div(n, fewest_strips), most_at_once);
    Range cluster{0, 0};
    bool takes_more = false;
    for (std::size_t c = 0; c < sizes.size(); ++c) {
      cluster = {cluster.end, cluster.end + sizes[c]};
      if (takes_more && cluster.end - rows.back().begin <= height) {
        rows.back().end = cluster.end;
        continue;
      }
      const Index first = std::ssize(rows);
      for_each_piece(cluster, height, [&](Range piece) { rows.push_back(piece); });
      takes_more = std::ssize(rows) == first + 1;
      if (cluster.size() > height) of_cluster[c] = {first, std::ssize(rows)};
    }
  }

  std::vector<Range> rows;
  /// Empty for a cluster that is whole.
  std::vector<Range> of_cluster;
};

/// Each row's mean distance to its own cluster, and the least to another.
class MeanDistances {
 public:
  MeanDistances(std::span<const Label> labels, std::span<const Index> sizes, const Strips& strips)
      : labels_(labels),
        sizes_(sizes),
        strips_(strips),
        within_(labels.size(), 0.0),
        apart_(labels.size(), std::numeric_limits<double>::infinity()),
        parts_(std::ssize(labels), std::ssize(strips.rows), 0.0) {}

  /// Takes the sum of the distances from a row to a cluster that the work on `strip` has found.
  void add(Index row, Label cluster, Index strip, double total) {
    const Range parts = strips_.of_cluster[cluster];
    if (parts.size() == 0) {
      settle(row, cluster, total);
    } else {
      parts_(row, std::max(strip, parts.begin)) = total;
    }
  }

  /// Collective.
  double mean_score(const Comm& comm) {
    comm.allreduce(parts_.values);
    comm.allreduce(within_);
    comm.allreduce(apart_, MPI_MIN);
    for (Label c = 0; c < std::ssize(sizes_); ++c) {
      const Range parts = strips_.of_cluster[c];
      for (Index row = 0; parts.size() > 0 && row < parts_.rows; ++row)
        settle(row, c,
               std::ranges::fold_left(parts_.row(row).subspan(parts.begin, parts.size()), 0.0,
                                      std::plus()));
    }
    double sum = 0;
    for (Index row = 0; row < parts_.rows; ++row) {
      const double within = within_[row] / static_cast<double>(sizes_[labels_[row]] - 1);
      const double score = (apart_[row] - within) / std::max(apart_[row], within);
      // Alone in its cluster, or with no other cluster, a row scores 0.
      sum += std::isfinite(score) ? score : 0;
    }
    return sum / static_cast<double>(parts_.rows);
  }

 private:
  void settle(Index row, Label cluster, double total) {
    if (cluster == labels_[row]) {
      within_[row] = total;
    } else if (sizes_[cluster] > 0) {
      apart_[row] = std::min(apart_[row], total / static_cast<double>(sizes_[cluster]));
    }
  }

  std::span<const Label> labels_;
  std::span<const Index> sizes_;
  const Strips& strips_;
  /// A sum, not yet a mean.
  std::vector<double> within_;
  std::vector<double> apart_;
  /// The sums for clusters that are cut, by strip.
  Matrix<double> parts_;
};

void measure_strip(const Rows& sample, std::span<const Label> labels, Metric metric, Index strip,
                   Range rows, MeanDistances& means) {
  const Index at_once =
      std::clamp<Index>(ceil_div(dense_values, sample.dim()), fewest_at_once, most_at_once);
  const Label first = labels[rows.begin];
  // From each later row to the subjects that have been seen of the current cluster.
  std::vector<double> running(sample.size(), 0.0);
  for_each_piece(rows, at_once, [&](Range chunk) {
    const Centers subjects = sample.take(iota<Local>(chunk.size(), chunk.begin));
    std::vector<Range> runs;
    for (Index i = 0; i < chunk.size(); ++i) {
      if (i == 0 || labels[chunk.begin + i] != labels[chunk.begin + i - 1]) runs.push_back({i, i});
      ++runs.back().end;
    }
    Matrix<double> totals(labels.back() - first + 1, chunk.size(), 0.0);
    std::vector<double> distances(chunk.size());
    sample.for_each_distances(
        rows.begin, subjects, [&](Local row, std::span<const double> squares) {
          to_distances(squares, metric, distances);
          const std::span<double> total = totals.row(labels[row] - first);
          std::ranges::transform(total, distances, total.begin(), std::plus());
          if (row < rows.end) return;
          for (const Range run : runs) {
            running[row] = std::accumulate(distances.begin() + run.begin,
                                           distances.begin() + run.end, running[row]);
            const Index next = chunk.begin + run.end;
            if (next == rows.end || labels[next] != labels[next - 1])
              means.add(row, labels[next - 1], strip, std::exchange(running[row], 0));
          }
        });
    for (Label c = 0; c < totals.rows; ++c) {
      for (Index i = 0; i < chunk.size(); ++i)
        means.add(chunk.begin + i, first + c, strip, totals(c, i));
    }
  });
}

}  // namespace

double silhouette(const Dataset& data, std::span<const Label> labels, Label k, Index sample_size,
                  Random random) {
  const Comm& comm = data.comm();
  const std::vector<Local> rows = stratified_rows(comm, data.rows().size(), sample_size, random);
  Buffer<Label> drawn;
  for (const Local row : rows) drawn.push_back(labels[row]);
  const std::vector<Index> sizes = count_by_label(comm, drawn, k);
  drawn = comm.concatenate(drawn);
  std::unique_ptr<Rows> sample = data.rows().gather(comm, rows);

  const Strips strips(sizes);
  std::optional<MeanDistances> means;
  comm.agree([&] {
    Buffer<Local> order = iota(sample->size());
    std::ranges::stable_sort(order, {}, [&](Local row) { return drawn[row]; });
    std::ranges::sort(drawn);
    sample = sample->gather(Comm(MPI_COMM_SELF), order);
    means.emplace(drawn, sizes, strips);
    for (Index strip = comm.rank(); strip < std::ssize(strips.rows); strip += comm.size())
      measure_strip(*sample, drawn, data.spherical() ? Metric::cosine : Metric::euclidean, strip,
                    strips.rows[strip], *means);
  });
  return means->mean_score(comm);
}

}  // namespace rowflock::k_means
