#include "spectral/assign.hpp"

#include <cmath>
#include <limits>

#include "rowflock/kmeans.hpp"
#include "spectral/labels.hpp"

namespace rowflock {
namespace {

/// A vector counts for exp(−time·λ), and the time is this over the first spare eigenvalue.
constexpr double diffusion_time = 0.75;
/// Spare vectors count for 1/e as much again if the gap below them is this many times their spread.
constexpr double clear_gap = 3;
/// A row with less than this part of the mean square is within the eigensolver's error of 0.
constexpr double faint = 1e-3;
/// Some lighter cut can nearly always be found, so it takes this factor to overrule k-means.
constexpr double far_lighter = 2;

std::vector<double> diffusion_weights(const Spectrum& spectrum, Index columns, Label k) {
  std::vector<double> values = spectrum.eigenvalues;
  values.insert(values.end(), spectrum.next_eigenvalues.begin(), spectrum.next_eigenvalues.end());
  std::vector<double> weights(columns, 0.0);
  std::fill_n(weights.begin(), k, 1.0);
  // With regularization, the spectrum does not start at 0.
  const auto height = [&](Index j) { return values[j] - values[0]; };
  if (columns == k || !(height(k) > 0)) return weights;
  const double gap =
      (values[k] - values[k - 1]) / (values[columns - 1] - values[k] + 1e-12 * height(k));
  for (Index j = 0; j < columns; ++j)
    weights[j] = std::exp(-diffusion_time * height(j) / height(k) -
                          (j < k ? 0 : std::pow(gap / clear_gap, 2)));
  return weights;
}

/// The rows of the eigenvectors that can be trusted, as points.
class Coordinates {
 public:
  Coordinates(const Comm& comm, const Matrix<double>& vectors, Label k,
              const SpectralOptions& options)
      : comm_(comm),
        vectors_(vectors),
        options_(options),
        k_(k),
        columns_(std::min(vectors.cols, k + spare_vectors)) {
    const double least = faint / static_cast<double>(comm.sum(vectors.rows));
    for (Local v = 0; v < vectors.rows; ++v) {
      if (std::inner_product(&vectors(v, 0), &vectors(v, 0) + k, &vectors(v, 0), 0.0) >= least)
        rows_.push_back(v);
    }
  }

  Buffer<Label> cluster(const Spectrum& spectrum) const {
    return labels_of(points(diffusion_weights(spectrum, columns_, k_)),
                     {.n_clusters = k_, .seed = options_.seed});
  }

  /// Up to `count` groups. Seeds that lie as far apart as can be find even the rarest one.
  Buffer<Label> cluster_finely(Label count) const {
    const Matrix<float> x = points(std::vector<double>(columns_, 1.0));
    Matrix<double> seeds = farthest_first(x, count);
    const auto found = static_cast<Label>(seeds.rows);
    return labels_of(x, {.n_clusters = found,
                         .initial_centers = std::move(seeds),
                         .max_iter = 20,
                         .tol = 1e-3,
                         .refine = false});
  }

 private:
  Matrix<float> points(std::span<const double> weights) const {
    Matrix<float> x(std::ssize(rows_), std::ssize(weights));
    for (Index i = 0; i < x.rows; ++i) {
      const double* const row = &vectors_(rows_[i], 0);
      double square = 0;
      for (Index j = 0; j < x.cols; ++j) square += std::pow(weights[j] * row[j], 2);
      const double scale = options_.laplacian == Laplacian::symmetric ? 1 / std::sqrt(square) : 1;
      for (Index j = 0; j < x.cols; ++j) x(i, j) = static_cast<float>(scale * weights[j] * row[j]);
    }
    return x;
  }

  Buffer<Label> labels_of(const Matrix<float>& x, const KMeansOptions& options) const {
    const Buffer<Label> found = kmeans(comm_.raw(), x, options).labels;
    Buffer<Label> labels(vectors_.rows, -1);
    for (std::size_t i = 0; i < rows_.size(); ++i) labels[rows_[i]] = found[i];
    return labels;
  }

  /// Gonzalez's traversal, from the first row. It ends early if no different row is left.
  Matrix<double> farthest_first(const Matrix<float>& x, Label count) const {
    Matrix<double> seeds(0, x.cols);
    Buffer<float> squares(x.rows, std::numeric_limits<float>::max());
    for (Index farthest = 0; seeds.rows < count; ++seeds.rows) {
      const std::vector<float> best = comm_.allgather(x.rows > 0 ? squares[farthest] : 0);
      const auto holder = std::ranges::max_element(best);
      if (*holder == 0) break;
      const std::vector<float> seed =
          comm_.concatenate(holder - best.begin() == comm_.rank()
                                ? std::vector(&x(farthest, 0), &x(farthest, 0) + x.cols)
                                : std::vector<float>());
      seeds.values.insert(seeds.values.end(), seed.begin(), seed.end());
      float largest = -1;
      for (Index i = 0; i < x.rows; ++i) {
        float square = 0;
#pragma omp simd reduction(+ : square)
        for (Index j = 0; j < x.cols; ++j) square += (x(i, j) - seed[j]) * (x(i, j) - seed[j]);
        squares[i] = std::min(squares[i], square);
        if (squares[i] > largest) std::tie(largest, farthest) = std::pair(squares[i], i);
      }
    }
    return seeds;
  }

  const Comm& comm_;
  const Matrix<double>& vectors_;
  const SpectralOptions& options_;
  Label k_;
  Index columns_;
  std::vector<Local> rows_;
};

/// Each merge is the one that leaves the smallest normalized cut.
void merge_down(Ties& ties, Label k) {
  while (std::ssize(ties.groups()) > k) {
    std::tuple<double, Label, Label> best{-std::numeric_limits<double>::infinity(), 0, 0};
    const auto inside = [&](Label a) { return ties.between(a, a); };
    for (const Label a : ties.groups()) {
      for (const Label b : ties.groups()) {
        if (b >= a) break;
        const double together =
            (inside(a) + inside(b) + 2 * ties.between(a, b)) / (ties.volume(a) + ties.volume(b));
        best = std::max(best,
                        {together - inside(a) / ties.volume(a) - inside(b) / ties.volume(b), b, a});
      }
    }
    ties.merge(std::get<1>(best), std::get<2>(best));
  }
}

/// The weight of the cut over the geometric mean of the volumes. Unlike the normalized cut, it is
/// not made small by cutting off a few loosely tied vertices.
double relative_cut(const Ties& ties) {
  double cut = 0;
  double logs = 0;
  for (const Label a : ties.groups()) {
    cut += ties.cut(a);
    logs += std::log(ties.volume(a));
  }
  return cut / std::exp(logs / static_cast<double>(ties.groups().size()));
}

}  // namespace

Ties merge_fine_groups(const LocalGraph& graph, const Embedding& embedding, Label k,
                       const SpectralOptions& options) {
  const auto n_groups = static_cast<Label>(2 * (k + spare_vectors));
  Buffer<Label> groups =
      Coordinates(graph.comm(), embedding.vectors, k, options).cluster_finely(n_groups);
  spread_labels(graph, groups, n_groups);
  Ties ties(graph, groups, n_groups, embedding.spectrum.regularization);
  merge_down(ties, k);
  return ties;
}

Buffer<Label> assign_clusters(const LocalGraph& graph, const Embedding& embedding, Label k,
                              const SpectralOptions& options) {
  Buffer<Label> labels =
      Coordinates(graph.comm(), embedding.vectors, k, options).cluster(embedding.spectrum);
  spread_labels(graph, labels, k);
  const Ties direct(graph, labels, k, embedding.spectrum.regularization);
  const Ties merged = merge_fine_groups(graph, embedding, k, options);
  const bool overrules =
      std::ssize(merged.groups()) == k && far_lighter * relative_cut(merged) < relative_cut(direct);
  return overrules ? merged.labels() : labels;
}

}  // namespace rowflock
