#include "spectral_clustering/coordinates.hpp"

#include <cmath>
#include <limits>

#include "k_means/solvers/lloyd.hpp"

namespace rowflock::spectral_clustering {
namespace {

/// A vector counts for exp(−time·λ), and the time is this over the first spare eigenvalue.
constexpr double diffusion_time = 0.75;
/// Spare vectors count for 1/e as much again if the gap below them is this many times their spread.
constexpr double clear_gap = 3;
/// A row with less than this part of the mean square is within the eigensolver's error of 0.
constexpr double faint = 1e-3;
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

}  // namespace

Coordinates::Coordinates(const Comm& comm, const Matrix<double>& vectors, Label k,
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

Matrix<float> Coordinates::diffusion_points(const Spectrum& spectrum) const {
  return points(diffusion_weights(spectrum, columns_, k_));
}

Buffer<Label> Coordinates::cluster_finely(Label count) const {
  const Matrix<float> x = points(std::vector<double>(columns_, 1.0));
  const Matrix<double> seeds = farthest_first(x, count);
  const auto data = k_means::Dataset::of(comm_, x, Metric::euclidean);
  k_means::Iterate start{seeds};
  return for_all_vertices(
      run_to_end(k_means::lloyd(data, start, {rough_iterations, rough_tolerance})).labels);
}

Buffer<Label> Coordinates::for_all_vertices(const Buffer<Label>& found) const {
  Buffer<Label> labels(vectors_.rows, -1);
  for (std::size_t i = 0; i < rows_.size(); ++i) labels[rows_[i]] = found[i];
  return labels;
}

Matrix<float> Coordinates::points(std::span<const double> weights) const {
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

Matrix<double> Coordinates::farthest_first(const Matrix<float>& x, Label count) const {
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

}  // namespace rowflock::spectral_clustering
