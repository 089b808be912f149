#pragma once

#include "core/random.hpp"
#include "eigen/problem.hpp"

namespace rowflock::eigen {

/// Roughly where the eigenvalues of A beside its null space lie, by Lanczos quadrature on one
/// random vector (Lin, Saad and Yang).
class SpectralDensity {
 public:
  /// Collective.
  SpectralDensity(const Problem& problem, Random random);

  /// The value below which about so many lie.
  double above(Index count) const;
  /// A value just above all of them.
  double top() const { return top_; }

 private:
  /// Ritz values in ascending order, and how many eigenvalues each stands for.
  std::vector<double> nodes_;
  std::vector<double> counts_;
  double top_;
};

}  // namespace rowflock::eigen
