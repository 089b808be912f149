#include "spectral_clustering/real_splits.hpp"

#include <cmath>
#include <map>

#include "comm/repartition.hpp"
#include "core/algebra.hpp"
#include "core/quantile.hpp"
#include "core/rows.hpp"
#include "embedding/job.hpp"
#include "embedding/results.hpp"
#include "spectral_clustering/labels.hpp"
#include "spectral_clustering/quotient_graph.hpp"

namespace rowflock::spectral_clustering {
namespace {

/// The cut between two clusters over that through the narrower one is 1 along a path or a sheet,
/// and more within a blob. For two blocks with a fifth of their edges between them it is 2/3.
constexpr double real_below = 0.7;
/// Groups that are only small occur among points in few dimensions. There the best cut through a
/// blob or a ring follows chance gaps, so only a split below this is preferred to them.
constexpr double plainly_real_below = 0.02;
/// A group with less cohesion than a split, or than this, displaces only one that is plainly false.
constexpr double firm_cohesion = 40;
/// Rows of each cluster from which its middle is judged.
constexpr Index sample_size = 255;

using Pair = std::pair<Label, Label>;

/// Judges the splits between the groups of `quotient` as they stand.
class Judge {
 public:
  /// `points` has the rows of the ghosts too.
  Judge(const LocalGraph& graph, const Matrix<double>& points, const QuotientGraph& quotient,
        Label k)
      : graph_(graph), points_(points), quotient_(quotient) {
    const std::span<const Label> own = std::span(quotient.membership()).first(graph.rows());
    const std::vector<Local> rows = sample_clusters(graph.comm(), own, std::vector(k, sample_size));
    sample_ = concatenate_rows(graph.comm(), take_rows(points, rows));
    sample_labels_ = graph.comm().concatenate(take_rows(own.data(), 1, rows).values);
  }

  double cut_over_width(Pair pair) const {
    const auto [a, b] = pair;
    std::vector<double> direction = mean(a);
    std::ranges::transform(direction, mean(b), direction.begin(), std::minus());
    const std::array middles{median(a, direction), median(b, direction)};

    const Buffer<Label>& labels = quotient_.membership();
    Buffer<double> heights(points_.rows, NAN);
    for (Index v = 0; v < points_.rows; ++v) {
      if (labels[v] == a || labels[v] == b) heights[v] = dot(direction, points_.row(v));
    }
    std::array widths{0.0, 0.0};
    for (Index v = 0; v < graph_.rows(); ++v) {
      if (std::isnan(heights[v])) continue;
      for (const int side : {0, 1}) {
        if (heights[v] >= middles[side]) continue;
        graph_.for_each_edge(v, [&](Local u, double weight) {
          widths[side] += heights[u] >= middles[side] ? weight : 0;
        });
      }
    }
    graph_.comm().allreduce(widths);
    return quotient_.between(a, b) / std::ranges::min(widths);
  }

 private:
  std::vector<double> mean(Label group) const {
    std::vector<double> sum(sample_.cols, 0.0);
    const auto count = static_cast<double>(std::ranges::count(sample_labels_, group));
    for (Index i = 0; i < sample_.rows; ++i) {
      for (Index j = 0; sample_labels_[i] == group && j < sample_.cols; ++j)
        sum[j] += sample_(i, j) / count;
    }
    return sum;
  }

  double median(Label group, std::span<const double> direction) const {
    std::vector<double> heights;
    for (Index i = 0; i < sample_.rows; ++i) {
      if (sample_labels_[i] == group) heights.push_back(dot(direction, sample_.row(i)));
    }
    return quantile(heights, 0.5);
  }

  const LocalGraph& graph_;
  const Matrix<double>& points_;
  const QuotientGraph& quotient_;
  Matrix<double> sample_;
  Buffer<Label> sample_labels_;
};

/// Each group with the one that it is most heavily tied to.
std::vector<Pair> closest_pairs(const QuotientGraph& quotient) {
  std::vector<Pair> pairs;
  for (const Label a : quotient.groups()) {
    const auto tie = [&](Label b) { return b != a ? quotient.between(a, b) : 0; };
    const Label closest = std::ranges::max(quotient.groups(), {}, tie);
    if (tie(closest) > 0) pairs.emplace_back(std::min(a, closest), std::max(a, closest));
  }
  return pairs;
}

/// The rows of own vertices and ghosts, without the factor √degree, which would blur each cluster.
Matrix<double> smooth_points(const LocalGraph& graph, Matrix<double> vectors, Laplacian laplacian) {
  vectors = embedding::without_degrees(std::move(vectors), graph.degrees(), laplacian);
  vectors.rows = graph.halo.n_local();
  vectors.values.resize(vectors.rows * vectors.cols);
  graph.halo.update(vectors.values.data(), vectors.cols);
  return vectors;
}

}  // namespace

Label count_displaced_splits(const LocalGraph& graph, Matrix<double> vectors, Laplacian laplacian,
                             const Buffer<Label>& labels, Label k,
                             std::span<const RareGroup> candidates) {
  const auto most = static_cast<Label>(candidates.size());
  const Matrix<double> points = smooth_points(graph, std::move(vectors), laplacian);
  QuotientGraph quotient(graph, labels, k);
  std::map<Pair, double> ratios;
  for (Label count = 0; count < most; ++count) {
    const Judge judge(graph, points, quotient, k);
    std::pair<double, Pair> worst{0, {}};
    for (const Pair& pair : closest_pairs(quotient)) {
      if (!ratios.contains(pair)) ratios[pair] = judge.cut_over_width(pair);
      worst = std::max(worst, {ratios[pair], pair});
    }
    const auto [ratio, pair] = worst;
    if (ratio < plainly_real_below) return count;
    const Label kept = pair.first;
    const double cohesion = std::min(quotient.volume(kept), quotient.volume(pair.second)) /
                            quotient.between(kept, pair.second);
    if (!candidates[count].is_only_small &&
        ratio < real_below + std::min(cohesion, firm_cohesion) / candidates[count].cohesion)
      return count;
    quotient.merge(kept, pair.second);
    std::erase_if(ratios, [&](const auto& known) {
      return known.first.first == kept || known.first.second == kept;
    });
  }
  return most;
}

}  // namespace rowflock::spectral_clustering
