#include "eigen/subspace.hpp"

#include <algorithm>
#include <cmath>

#include "core/algebra.hpp"
#include "core/heap.hpp"
#include "core/rows.hpp"
#include "eigen/dense.hpp"

namespace rowflock::eigen {
namespace {

/// The margin is for the drift between the residuals that are kept and the true ones.
constexpr double drift_margin = 0.9;
/// Images are rotated along with the vectors, and drift from the true products within so many
/// steps.
constexpr Index refresh_steps = 32;
/// The squared length below which a combination of the basis counts as dependent.
constexpr double dependent = 1e-11;
/// A Rayleigh quotient below this part of the diagonal means many steps without coarse levels.
constexpr double smooth = 0.02;
/// Eigenvalues within this factor of each other leave the preconditioned residuals independent.
constexpr double wide_spread = 100;
/// Rows that stay in cache between the steps that use them.
constexpr Index chunk = 256;
/// Inner products are symmetric, so each panel of this many columns needs only those up to itself.
constexpr Index panel_columns = 48;

/// The lowest Ritz pairs of a basis, up to `count`, from its inner products with itself and with A
/// times itself. Directions in which the basis is nearly dependent are left out.
Eigenpairs rayleigh_ritz(Matrix<double> overlap, const Matrix<double>& energy, Index count) {
  const Index size = overlap.rows;
  std::vector<double> scales(size);
  for (Index i = 0; i < size; ++i) scales[i] = overlap(i, i) > 0 ? 1 / std::sqrt(overlap(i, i)) : 0;
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j < size; ++j) overlap(i, j) *= scales[i] * scales[j];
  }
  const std::vector<double> lengths = diagonalize(overlap);
  const Index dropped = std::ranges::upper_bound(lengths, dependent) - lengths.begin();
  Matrix<double> frame(size - dropped, size);
  for (Index i = 0; i < frame.rows; ++i) {
    for (Index j = 0; j < size; ++j)
      frame(i, j) = overlap(dropped + i, j) * scales[j] / std::sqrt(lengths[dropped + i]);
  }
  Matrix<double> reduced = product(product(frame, energy), transposed(frame));
  Eigenpairs ritz{diagonalize(reduced), {}};
  reduced.rows = std::min(reduced.rows, count);
  ritz.values.resize(reduced.rows);
  ritz.vectors = transposed(product(reduced, frame));
  return ritz;
}

Block block_of(const Matrix<double>& matrix, Range rows, Range columns) {
  return {&matrix(rows.begin, columns.begin), rows.size(), columns.size(), matrix.cols};
}

void mirror_upper_half(Matrix<double>& matrix) {
  for (Index i = 0; i < matrix.rows; ++i) {
    for (Index j = 0; j < i; ++j) matrix(i, j) = matrix(j, i);
  }
}

}  // namespace

Subspace::Subspace(const Problem& problem, Index width, Index columns_at_once, Iterate& state)
    : problem_(problem),
      graph_(problem.graph()),
      state_(state),
      width_(width),
      strip_columns_(columns_at_once) {
  const Matrix<double> given = std::exchange(state.vectors, {});
  append(given);
  if (state.steps > 0) return;
  // A unit vector that lay in the null space has left only rounding error, which would pass for an
  // eigenvector.
  std::vector<double> squares = column_squares(basis_, size_);
  graph_.comm().allreduce(squares);
  for (Index j = 0; j < size_; ++j) {
    for (Index v = 0; squares[j] < dependent && v < basis_.rows; ++v)
      basis_(v, j) = images_(v, j) = 0;
  }
}

double Subspace::excess(Index column) const {
  return state_.residuals[column] / (drift_margin * problem_.tolerance(state_.values[column]));
}

void Subspace::start(Random random, const Precondition& precondition) {
  state_.values.clear();
  // A preconditioner may be far from full rank, so later rounds do without it.
  for (Index round = 0; std::ssize(state_.values) < width_; ++round) {
    const Index missing = width_ - std::ssize(state_.values);
    make_room(size_ + missing);
    for_each_piece({0, missing}, strip_columns_, [&](Range columns) {
      const Random draws = random.stream(round).stream(columns.begin);
      fill(strip_, graph_, columns.size(), [&](Index v, Index j) {
        return (draws.uniform(graph_.halo.global(v) * strip_columns_ + j) - 0.5) *
               problem_.scales[v];
      });
      if (round == 0) {
        problem_.remove_null_space(strip_);
        for (Index v = 0; v < graph_.rows(); ++v) {
          for (double& entry : strip_.row(v)) entry *= problem_.masses[v];
        }
        precondition({}, strip_, product_);
        std::swap(strip_, product_);
      }
      problem_.remove_null_space(strip_);
      append(strip_, columns.size());
    });
    project({});
  }
}

void Subspace::descend(std::span<const Local> columns, const Precondition& precondition,
                       bool momentum) {
  make_room(std::max(size_, width_ + (momentum ? std::ssize(columns) : 0)) + std::ssize(columns));
  for_each_piece({0, std::ssize(columns)}, strip_columns_, [&](Range part) {
    const auto some = columns.subspan(part.begin, part.size());
    fill(strip_, graph_, part.size(), [&](Index v, Index i) {
      return (images_(v, some[i]) - state_.values[some[i]] * basis_(v, some[i])) *
             (problem_.scales[v] * problem_.masses[v]);
    });
    precondition(some, strip_, product_);
    std::swap(strip_, product_);
    problem_.remove_null_space(strip_);
    // The preconditioner then blows up what X already holds, and the rest would be lost in the
    // inner products.
    if (state_.values.back() > wide_spread * state_.values.front()) remove_ritz_vectors(strip_);
    append(strip_, part.size());
  });
  project(columns.first(momentum ? columns.size() : 0));
}

void Subspace::shrink() {
  size_ = width_;
  strip_ = {};
  product_ = {};
  release_free_memory();
  set_room(size_ + 1);
}

void Subspace::include(Strip& direction) {
  size_ = width_;
  make_room(size_ + 1);
  remove_ritz_vectors(direction);
  problem_.remove_null_space(direction);
  append(direction, 1);
  project({});
}

bool Subspace::is_smooth(Index column) const {
  double diagonal = 0;
  for (Index v = 0; v < graph_.rows(); ++v)
    diagonal += std::pow(basis_(v, column) * problem_.scales[v], 2) * problem_.b.diagonal()[v];
  return state_.values[column] < smooth * graph_.comm().sum(diagonal);
}

Matrix<double> Subspace::vectors(bool changes) const {
  return take_columns(basis_, {0, changes ? size_ : width_});
}

void Subspace::make_room(Index columns) {
  if (columns > basis_.cols) set_room(columns);
}

void Subspace::set_room(Index columns) {
  graph_.comm().agree([&] {
    for (Matrix<double>* matrix : {&basis_, &images_}) {
      Matrix<double> other(graph_.rows(), columns);
      for (Index v = 0; v < matrix->rows; ++v) std::copy_n(&(*matrix)(v, 0), size_, &other(v, 0));
      *matrix = std::move(other);
    }
  });
}

void Subspace::append(Strip& directions, Index columns) {
  problem_.multiply(directions, columns, product_);
  for (Index v = 0; v < graph_.rows(); ++v) {
    const double scale = problem_.scales[v];
    const double unscale = scale * problem_.masses[v];
    for (Index j = 0; j < columns; ++j) {
      basis_(v, size_ + j) = directions(v, j) * unscale;
      images_(v, size_ + j) = product_(v, j) * scale;
    }
  }
  size_ += columns;
}

void Subspace::append(const Matrix<double>& vectors) {
  make_room(size_ + vectors.cols);
  for_each_piece({0, vectors.cols}, strip_columns_, [&](Range columns) {
    fill(strip_, graph_, columns.size(),
         [&](Index v, Index j) { return vectors(v, columns.begin + j) * problem_.scales[v]; });
    problem_.remove_null_space(strip_);
    append(strip_, columns.size());
  });
}

void Subspace::remove_ritz_vectors(Strip& directions) const {
  Matrix<double> some(chunk, directions.cols);
  Matrix<double> overlaps(width_, directions.cols, 0.0);
  for_each_piece({0, graph_.rows()}, chunk, [&](Range rows) {
    some.rows = rows.size();
    for (Index i = 0, v = rows.begin; v < rows.end; ++i, ++v) {
      for (Index j = 0; j < some.cols; ++j)
        some(i, j) = directions(v, j) * (problem_.scales[v] * problem_.masses[v]);
    }
    add_inner_products(block_of(basis_, rows, {0, width_}), some, overlaps);
  });
  graph_.comm().allreduce(overlaps.values);
  for_each_piece({0, graph_.rows()}, chunk, [&](Range rows) {
    multiply(block_of(basis_, rows, {0, width_}), overlaps, some.values.data());
    for (Index i = 0, v = rows.begin; v < rows.end; ++i, ++v) {
      for (Index j = 0; j < some.cols; ++j) directions(v, j) -= some(i, j) * problem_.scales[v];
    }
  });
}

/// Replaces X by the best that the basis holds, and the directions by the changes of some columns.
void Subspace::project(std::span<const Local> changes) {
  const Comm& comm = graph_.comm();
  Matrix<double> overlap(size_, size_, 0.0);
  Matrix<double> energy(size_, size_, 0.0);
  for_each_piece({0, graph_.rows()}, chunk, [&](Range rows) {
    for_each_piece({0, size_}, panel_columns, [&](Range panel) {
      const Block before = block_of(basis_, rows, {0, panel.end});
      add_inner_products(before, block_of(basis_, rows, panel), overlap, panel.begin);
      add_inner_products(before, block_of(images_, rows, panel), energy, panel.begin);
    });
  });
  for (Matrix<double>* sums : {&overlap, &energy}) {
    comm.allreduce(sums->values);
    mirror_upper_half(*sums);
    if (!std::ranges::all_of(sums->values, [](double sum) { return std::isfinite(sum); })) {
      throw ConvergenceError(
          "the eigensolver overflowed; the weights span too many orders of magnitude");
    }
  }
  // One rank decides, because other processors' LAPACK might round, and so choose, otherwise.
  Eigenpairs ritz;
  comm.agree([&] {
    if (comm.is_root()) ritz = rayleigh_ritz(std::move(overlap), energy, width_);
  });
  state_.values = comm.concatenate(ritz.values);
  ritz.vectors.values = comm.concatenate(ritz.vectors.values);

  const Index found = std::ssize(state_.values);
  Matrix<double> coefficients(size_, found + std::ssize(changes), 0.0);
  for (Index i = 0; i < size_; ++i) {
    const double* const row = ritz.vectors.values.data() + i * found;
    std::copy_n(row, found, &coefficients(i, 0));
    for (Index j = 0; i >= width_ && j < std::ssize(changes); ++j)
      coefficients(i, found + j) = row[changes[j]];
  }
  rotate(coefficients);
  if (++projections_ % refresh_steps != 0) return;
  const Matrix<double> all = vectors(true);
  size_ = 0;
  append(all);
}

void Subspace::rotate(const Matrix<double>& coefficients) {
  state_.residuals.assign(state_.values.size(), 0.0);
  Matrix<double> vectors(chunk, coefficients.cols);
  Matrix<double> images(chunk, coefficients.cols);
  for_each_piece({0, graph_.rows()}, chunk, [&](Range rows) {
    multiply(block_of(basis_, rows, {0, size_}), coefficients, vectors.values.data());
    multiply(block_of(images_, rows, {0, size_}), coefficients, images.values.data());
    for (Index i = 0; i < rows.size(); ++i) {
      for (Index j = 0; j < std::ssize(state_.values); ++j)
        state_.residuals[j] += std::pow(images(i, j) - state_.values[j] * vectors(i, j), 2);
      for (Index j = 0; j < coefficients.cols; ++j) {
        basis_(rows.begin + i, j) = vectors(i, j);
        images_(rows.begin + i, j) = images(i, j);
      }
    }
  });
  size_ = coefficients.cols;
  graph_.comm().allreduce(state_.residuals);
  for (double& residual : state_.residuals) residual = std::sqrt(residual);
}

}  // namespace rowflock::eigen
