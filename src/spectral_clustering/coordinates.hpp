#pragma once

#include "comm/comm.hpp"
#include "rowflock/spectral.hpp"

namespace rowflock::spectral_clustering {

/// Eigenvectors beyond the first k that assign_clusters() makes use of.
constexpr Index spare_vectors = 3;

/// The rows of the eigenvectors that can be trusted, as points.
class Coordinates {
 public:
  /// The arguments must outlive it. Collective.
  Coordinates(const Comm& comm, const Matrix<double>& vectors, Label k,
              const SpectralOptions& options);

  Matrix<float> diffusion_points(const Spectrum& spectrum) const;

  /// Up to `count` groups. Seeds that lie as far apart as can be find even the rarest one.
  Buffer<Label> cluster_finely(Label count) const;

  /// From the labels of the points; −1 for the other vertices.
  Buffer<Label> for_all_vertices(const Buffer<Label>& found) const;

 private:
  Matrix<float> points(std::span<const double> weights) const;
  /// Gonzalez's traversal, from the first row. It ends early if no different row is left.
  Matrix<double> farthest_first(const Matrix<float>& x, Label count) const;

  const Comm& comm_;
  const Matrix<double>& vectors_;
  const SpectralOptions& options_;
  Label k_;
  Index columns_;
  std::vector<Local> rows_;
};

}  // namespace rowflock::spectral_clustering
