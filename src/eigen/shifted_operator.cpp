#include "eigen/shifted_operator.hpp"

#include <cmath>

namespace rowflock::eigen {

ShiftedOperator::ShiftedOperator(const Problem& problem, Multigrid& multigrid,
                                 const Subspace& ritz_vectors)
    : problem_(problem),
      graph_(problem.graph()),
      multigrid_(multigrid),
      ritz_vectors_(ritz_vectors) {
  graph_.comm().agree([&] {
    shape(x_, graph_, 1);
    shape(image_, graph_, 1);
  });
  const auto rows = static_cast<PetscInt>(graph_.rows());
  const auto n = static_cast<PetscInt>(graph_.total_rows());
  check(MatCreateShell(graph_.comm().raw(), rows, rows, n, n, this, matrix_.out()));
  auto* const multiply = +[](Mat matrix, Vec vector, Vec image) noexcept {
    return calling_back([&] {
      ShiftedOperator* self = nullptr;
      check(MatShellGetContext(matrix, static_cast<void*>(&self)));
      self->apply(vector, image);
    });
  };
  check(MatShellSetOperation(matrix_, MATOP_MULT, reinterpret_cast<void (*)()>(multiply)));
  check(MatCreateVecs(matrix_, start_.out(), nullptr));
}

Vec ShiftedOperator::aim_at(Index column, double value) {
  column_ = column;
  shift_ = value;
  first_length_ = -1;
  // The inverse diagonal is symmetric about its root; a cycle is nearly B⁻¹, and needs no more.
  scales_ = problem_.scales;
  if (multigrid_.depth() == 1) {
    jacobi_scales_.resize(graph_.rows());
    for (Index v = 0; v < graph_.rows(); ++v) {
      const double inverse = problem_.b.inverse_diagonal()[v];
      jacobi_scales_[v] = inverse > 0 ? std::sqrt(inverse) : scales_[v];
    }
    scales_ = jacobi_scales_;
  }
  const Entries start(start_);
  for (Index v = 0; v < graph_.rows(); ++v)
    start[v] = ritz_vectors_(v, column) * problem_.scales[v] / scales_[v];
  return start_;
}

Strip& ShiftedOperator::direction_of(Vec vector) {
  const ConstEntries entries(vector);
  for (Index v = 0; v < graph_.rows(); ++v) x_.values[v] = entries[v] * scales_[v];
  return x_;
}

template <class Across, class Along>
void ShiftedOperator::project(Buffer<double>& values, Across across, Along along) const {
  if (column_ == 0) return;
  std::vector<double> overlaps(column_, 0.0);
  for (Index v = 0; v < graph_.rows(); ++v) {
    for (Index j = 0; j < column_; ++j) overlaps[j] += across(v) * values[v] * ritz_vectors_(v, j);
  }
  graph_.comm().allreduce(overlaps);
  for (Index v = 0; v < graph_.rows(); ++v) {
    double sum = 0;
    for (Index j = 0; j < column_; ++j) sum += overlaps[j] * ritz_vectors_(v, j);
    values[v] -= along(v) * sum;
  }
}

void ShiftedOperator::apply(Vec vector, Vec image) {
  const auto scale = [&](Index v) { return problem_.scales[v]; };
  const auto unscale = [&](Index v) { return problem_.scales[v] * problem_.masses[v]; };
  problem_.multiply(direction_of(vector), 1, image_);
  for (Index v = 0; v < graph_.rows(); ++v)
    image_.values[v] -= shift_ * problem_.masses[v] * x_.values[v];
  project(image_.values, scale, unscale);
  multigrid_.apply(image_, x_);
  problem_.remove_null_space(x_);
  project(x_.values, unscale, scale);
  {
    const Entries out(image);
    for (Index v = 0; v < graph_.rows(); ++v) out[v] = x_.values[v] / scales_[v];
  }
  if (first_length_ < 0) check(VecNorm(image, NORM_2, &first_length_));
}

}  // namespace rowflock::eigen
