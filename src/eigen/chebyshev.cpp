#include "eigen/chebyshev.hpp"

namespace rowflock::eigen {

using kernels::strip_columns;

ChebyshevFilter::ChebyshevFilter(const Problem& problem)
    : problem_(problem), terms_(problem.b, problem.scales, problem.norm_bound) {
  problem.graph().comm().agree(
      [&] { residuals_ = Matrix<float>(problem.graph().rows(), strip_columns); });
}

void ChebyshevFilter::apply(Polynomial polynomial, std::span<const double> values,
                            std::span<const double> norms, const Strip& residuals,
                            Strip& directions) {
  const Index columns = std::ssize(values);
  std::array<double, strip_columns> units{};
  for (Index j = 0; j < columns; ++j) units[j] = norms[j] > 0 ? 1 / norms[j] : 0;
  for (Index v = 0; v < residuals_.rows; ++v) {
    for (Index j = 0; j < columns; ++j)
      residuals_(v, j) = FloatOperator::rounded(residuals(v, j) * problem_.scales[v] * units[j]);
    std::fill(&residuals_(v, 0) + columns, &residuals_(v, 0) + strip_columns, 0);
  }
  std::ranges::copy(residuals_.values, terms_.current().values.begin());
  std::ranges::fill(terms_.previous().values, 0);
  // With Â for the mapped matrix, Z₁ = R and Zₖ₊₁ = 2·Â·Zₖ − Zₖ₋₁ + 2·R·Tₖ(mapped value).
  kernels::Recurrence step{.shift = 2 * polynomial.mapped(0),
                           .factor = 4 / (polynomial.top - polynomial.cutoff),
                           .memory = 1};
  for (Index k = 1; k < polynomial.degree; ++k) {
    for (Index j = 0; j < columns; ++j) {
      step.source_factors[j] =
          static_cast<float>(2 * std::cosh(static_cast<double>(k) * polynomial.growth(values[j])));
    }
    terms_.advance(step, residuals_.values.data());
    problem_.products += columns;
  }
  fill(directions, problem_.graph(), columns,
       [&](Index v, Index j) { return terms_.current()(v, j) * problem_.scales[v]; });
}

}  // namespace rowflock::eigen
