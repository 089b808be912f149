#pragma once

#include <cmath>

#include "eigen/float_operator.hpp"
#include "eigen/problem.hpp"

namespace rowflock::eigen {

/// A Chebyshev polynomial in A as a preconditioner. From the residual of a Ritz vector, it makes
/// what the polynomial would add to that vector. That is small, so float32 serves at any tolerance
/// (Kodali, Ramakrishnan and Motamarri).
class ChebyshevFilter {
 public:
  /// The polynomial stays within ±1 from `cutoff` to `top`, and grows below.
  struct Polynomial {
    double cutoff;
    double top;
    Index degree = 0;

    /// The value at which the Chebyshev polynomials are taken for an eigenvalue.
    double mapped(double value) const { return (top + cutoff - 2 * value) / (top - cutoff); }
    /// Each degree multiplies an eigenvector by e to this power.
    double growth(double value) const { return std::acosh(std::max(1.0, mapped(value))); }
  };

  /// Collective.
  explicit ChebyshevFilter(const Problem& problem);

  /// A Subspace::Precondition for Ritz pairs with these values and residual norms. Collective.
  void apply(Polynomial polynomial, std::span<const double> values, std::span<const double> norms,
             const Strip& residuals, Strip& directions);

 private:
  const Problem& problem_;
  FloatOperator terms_;
  Matrix<float> residuals_;
};

}  // namespace rowflock::eigen
