#include "eigen/float_operator.hpp"

namespace rowflock::eigen {

FloatOperator::FloatOperator(const LaplacianRows& b, std::span<const double> scales,
                             double norm_bound)
    : graph_(b.graph()), unit_(norm_bound) {
  graph_.comm().agree([&] {
    diagonal_.resize(graph_.rows());
    weights_.resize(graph_.weights.size());
    current_ = Matrix<float>(graph_.halo.n_local(), kernels::strip_columns);
    previous_ = Matrix<float>(graph_.halo.n_local(), kernels::strip_columns, 0);
  });
  for (Index v = 0; v < graph_.rows(); ++v) {
    const double scale = scales[v] / unit_;
    diagonal_[v] = rounded(scale * b.diagonal()[v] * scales[v]);
    for (Index e = graph_.offsets[v]; e < graph_.offsets[v + 1]; ++e)
      weights_[e] = rounded(scale * graph_.weights[e] * scales[graph_.targets[e]]);
  }
}

void FloatOperator::advance(kernels::Recurrence step, const float* sources) {
  step.factor *= unit_;
  float* const latest = current_.values.data();
  graph_.halo.update(latest, kernels::strip_columns);
  kernels::active().recur({graph_.rows(), graph_.offsets.data(), graph_.targets.data(),
                           weights_.data(), diagonal_.data()},
                          step, sources != nullptr ? sources : latest, latest,
                          previous_.values.data());
  std::swap(current_, previous_);
}

}  // namespace rowflock::eigen
