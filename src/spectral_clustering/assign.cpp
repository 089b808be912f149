#include "spectral_clustering/assign.hpp"

#include <cmath>
#include <limits>

#include "k_means/solvers/lloyd.hpp"
#include "spectral_clustering/labels.hpp"

namespace rowflock::spectral_clustering {
namespace {

/// A vector counts for exp(−time·λ), and the time is this over the first spare eigenvalue.
constexpr double diffusion_time = 0.75;
/// Spare vectors count for 1/e as much again if the gap below them is this many times their spread.
constexpr double clear_gap = 3;
/// A row with less than this part of the mean square is within the eigensolver's error of 0.
constexpr double faint = 1e-3;
/// Some lighter cut can nearly always be found, so it takes this factor to overrule k-means.
constexpr double far_lighter = 2;
/// The fine groups are merged anyway, so rough ones will do.
constexpr int rough_iterations = 20;
constexpr double rough_tolerance = 1e-3;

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

  Matrix<float> diffusion_points(const Spectrum& spectrum) const {
    return points(diffusion_weights(spectrum, columns_, k_));
  }

  /// Up to `count` groups. Seeds that lie as far apart as can be find even the rarest one.
  Buffer<Label> cluster_finely(Label count) const {
    const Matrix<float> x = points(std::vector<double>(columns_, 1.0));
    const Matrix<double> seeds = farthest_first(x, count);
    const auto data = k_means::Dataset::of(comm_, x, Metric::euclidean);
    k_means::Iterate start{seeds};
    return for_all_vertices(
        run_to_end(k_means::lloyd(data, start, {rough_iterations, rough_tolerance})).labels);
  }

  /// From the labels of the points; −1 for the other vertices.
  Buffer<Label> for_all_vertices(const Buffer<Label>& found) const {
    Buffer<Label> labels(vectors_.rows, -1);
    for (std::size_t i = 0; i < rows_.size(); ++i) labels[rows_[i]] = found[i];
    return labels;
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

  /// Gonzalez's traversal, from the first row. It ends early if no different row is left.
  Matrix<double> farthest_first(const Matrix<float>& x, Label count) const {
    Matrix<double> seeds(0, x.cols);
    Buffer<float> squares(x.rows, std::numeric_limits<float>::max());
    Buffer<Label> nearest(x.rows, 0);
    for (Index farthest = 0; seeds.rows < count; ++seeds.rows) {
      const std::vector<float> best = comm_.allgather(x.rows > 0 ? squares[farthest] : 0);
      const auto holder = std::ranges::max_element(best);
      if (*holder == 0) break;
      const std::vector<float> seed =
          comm_.concatenate(holder - best.begin() == comm_.rank()
                                ? std::vector(&x(farthest, 0), &x(farthest, 0) + x.cols)
                                : std::vector<float>());
      seeds.values.insert(seeds.values.end(), seed.begin(), seed.end());
      std::vector<double> gaps(seeds.rows + 1);
      kernels::active().distances_to_point({seeds.values.data(), seeds.rows + 1, x.cols},
                                           &seeds(seeds.rows, 0), gaps.data());
      float largest = -1;
      for (Index i = 0; i < x.rows; ++i) {
        // A row stays with a seed that is twice as far from the new one as from the row.
        if (gaps[nearest[i]] < 4.0 * squares[i]) {
          float square = 0;
#pragma omp simd reduction(+ : square)
          for (Index j = 0; j < x.cols; ++j) square += (x(i, j) - seed[j]) * (x(i, j) - seed[j]);
          if (square < squares[i]) nearest[i] = static_cast<Label>(seeds.rows);
          squares[i] = std::min(squares[i], square);
        }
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
void merge_down(QuotientGraph& quotient, Label k) {
  while (std::ssize(quotient.groups()) > k) {
    std::tuple<double, Label, Label> best{-std::numeric_limits<double>::infinity(), 0, 0};
    const auto inside = [&](Label a) { return quotient.between(a, a); };
    for (const Label a : quotient.groups()) {
      for (const Label b : quotient.groups()) {
        if (b >= a) break;
        const double together = (inside(a) + inside(b) + 2 * quotient.between(a, b)) /
                                (quotient.volume(a) + quotient.volume(b));
        best = std::max(
            best,
            {together - inside(a) / quotient.volume(a) - inside(b) / quotient.volume(b), b, a});
      }
    }
    quotient.merge(std::get<1>(best), std::get<2>(best));
  }
}

/// The weight of the cut over the geometric mean of the volumes. Unlike the normalized cut, it is
/// not made small by cutting off a few loosely tied vertices.
double relative_cut(const QuotientGraph& quotient) {
  double cut = 0;
  double logs = 0;
  for (const Label a : quotient.groups()) {
    cut += quotient.cut(a);
    logs += std::log(quotient.volume(a));
  }
  return cut / std::exp(logs / static_cast<double>(quotient.groups().size()));
}

class Assign final : public Job<Buffer<Label>> {
 public:
  Assign(const LocalGraph& graph, const embedding::Embedding& embedding, Label k,
         const SpectralOptions& options, k_means::State& state)
      : graph_(graph),
        embedding_(embedding),
        k_(k),
        options_(options),
        coordinates_(graph.comm(), embedding.vectors, k, options),
        points_(coordinates_.diffusion_points(embedding.spectrum)),
        data_(k_means::Dataset::of(graph.comm(), points_, Metric::euclidean)),
        k_means_(k_means::fit(data_, {.n_clusters = k, .seed = options.seed}, state)) {}

  std::optional<Buffer<Label>> step() override {
    const std::optional<k_means::Fit> fit = k_means_->step();
    if (!fit) return {};
    Buffer<Label> labels = coordinates_.for_all_vertices(fit->labels);
    spread_labels(graph_, labels, k_);
    const QuotientGraph direct(graph_, labels, k_, embedding_.spectrum.regularization);
    const QuotientGraph merged = merge_fine_groups(graph_, embedding_, k_, options_);
    const bool overrules = std::ssize(merged.groups()) == k_ &&
                           far_lighter * relative_cut(merged) < relative_cut(direct);
    return overrules ? merged.labels() : labels;
  }

 private:
  const LocalGraph& graph_;
  const embedding::Embedding& embedding_;
  Label k_;
  const SpectralOptions& options_;
  Coordinates coordinates_;
  Matrix<float> points_;
  k_means::Dataset data_;
  JobPointer<k_means::Fit> k_means_;
};

}  // namespace

QuotientGraph merge_fine_groups(const LocalGraph& graph, const embedding::Embedding& embedding,
                                Label k, const SpectralOptions& options) {
  const auto n_groups = static_cast<Label>(2 * (k + spare_vectors));
  Buffer<Label> groups =
      Coordinates(graph.comm(), embedding.vectors, k, options).cluster_finely(n_groups);
  spread_labels(graph, groups, n_groups);
  QuotientGraph quotient(graph, groups, n_groups, embedding.spectrum.regularization);
  merge_down(quotient, k);
  return quotient;
}

JobPointer<Buffer<Label>> assign_clusters(const LocalGraph& graph,
                                          const embedding::Embedding& embedding, Label k,
                                          const SpectralOptions& options, k_means::State& state) {
  return std::make_unique<Assign>(graph, embedding, k, options, state);
}

}  // namespace rowflock::spectral_clustering
