#include "eigen/warm_start.hpp"

#include <algorithm>
#include <cmath>

#include "core/rows.hpp"
#include "eigen/dense.hpp"

namespace rowflock::eigen {
namespace {

constexpr int max_iterations = 1000;
/// A Rayleigh quotient below this part of the diagonal means many steps without coarse stages.
constexpr double smooth = 0.02;
/// Eigenvalues within this factor of each other leave the preconditioned residuals independent.
constexpr double wide_spread = 100;
/// Rows that stay in cache between the steps that use them.
constexpr Index chunk = 256;

/// The `count` lowest Ritz pairs of a basis, from its inner products with itself and with A times
/// itself. Directions in which the basis is nearly dependent are left out.
Eigenpairs rayleigh_ritz(Matrix<double> overlap, const Matrix<double>& energy, Index count) {
  const Index size = overlap.rows;
  std::vector<double> scales(size);
  for (Index i = 0; i < size; ++i) scales[i] = overlap(i, i) > 0 ? 1 / std::sqrt(overlap(i, i)) : 0;
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j < size; ++j) overlap(i, j) *= scales[i] * scales[j];
  }
  const std::vector<double> lengths = diagonalize(overlap);
  const Index dropped = std::ranges::upper_bound(lengths, 1e-11) - lengths.begin();
  Matrix<double> frame(size - dropped, size);
  for (Index i = 0; i < frame.rows; ++i) {
    for (Index j = 0; j < size; ++j)
      frame(i, j) = overlap(dropped + i, j) * scales[j] / std::sqrt(lengths[dropped + i]);
  }
  Matrix<double> reduced = product(product(frame, energy), transposed<double>(frame, 1));
  Eigenpairs ritz{diagonalize(reduced), {}};
  reduced.rows = std::min(reduced.rows, count);
  ritz.vectors = transposed<double>(product(reduced, frame), count);
  ritz.values.resize(count, 0.0);
  return ritz;
}

/// The basis is [X P W]: the current vectors, their last steps, and preconditioned residuals.
class Lobpcg {
 public:
  Lobpcg(const Problem& problem, Multigrid& preconditioner, Index width)
      : problem_(problem),
        comm_(problem.graph().comm()),
        preconditioner_(preconditioner),
        rows_(problem.graph().rows()),
        width_(width),
        piece_masses_(problem.piece_masses()) {
    comm_.agree([&] {
      basis_ = Matrix<double>(rows_, 3 * width, 0.0);
      images_ = basis_;
      narrow_.reserve(problem.graph().halo.n_local() * kernels::sweep_width(width));
      other_.reserve(narrow_.capacity());
    });
  }

  void start_at_random(Random random) {
    const Buffer<Local> all = iota(width_);
    // The second round gives the block full rank, even if the preconditioner is far from it.
    for (const bool precondition : {true, false}) {
      gather(all, [&](Index v, Local j) {
        return random.stream(precondition ? j : ~j).uniform(problem_.graph().halo.global(v)) - 0.5;
      });
      remove_null_space(narrow_, all);
      extend(all, precondition);
      project(all);
    }
  }

  void start_from(Iterate earlier) {
    steps_ = earlier.steps;
    values_ = std::move(earlier.values);
    residuals_ = std::move(earlier.residuals);
    for (Index v = 0; v < rows_; ++v) std::ranges::copy(earlier.vectors.row(v), &basis_(v, 0));
    refresh();
  }

  WarmStart run(Index wanted, const AfterStep& after_step) {
    for (bool may_coarsen = preconditioner_.depth() == 1; steps_ < max_iterations;) {
      // Images are updated along with the vectors, and drift from the true products.
      if (steps_++ % 32 == 31) refresh();
      Buffer<Local> active = iota(width_);
      std::erase_if(active,
                    [&](Local j) { return residuals_[j] <= 0.5 * problem_.tolerance(values_[j]); });
      if (active.empty() || active[0] >= wanted) return result(wanted, true);
      if (may_coarsen && steps_ % 4 == 0 && is_held_up()) {
        preconditioner_.coarsen_slow_parts();
        may_coarsen = false;
      }
      comm_.report({"eigenvectors", ratio(active[0], wanted), "residual", residuals_[active[0]]});
      gather(active, [&](Index v, Local j) {
        return (images_(v, j) - values_[j] * basis_(v, j)) / problem_.scales[v];
      });
      extend(active, true);
      project(active);
      after_step([&] {
        return Iterate{steps_, values_, residuals_, take_columns(basis_, {0, 2 * width_})};
      });
    }
    return result(wanted, false);
  }

 private:
  /// Whether even the last vector is so smooth that the inverse diagonal hardly tells it from the
  /// others.
  bool is_held_up() const {
    double diagonal = 0;
    for (Index v = 0; v < rows_; ++v)
      diagonal +=
          std::pow(basis_(v, width_ - 1) * problem_.scales[v], 2) * problem_.b.diagonal()[v];
    return values_.back() < smooth * comm_.sum(diagonal);
  }

  /// Packs some columns into `narrow_`.
  template <class Entry>
  void gather(std::span<const Local> columns, Entry entry) {
    packed_ = kernels::sweep_width(std::ssize(columns));
    narrow_.resize(problem_.graph().halo.n_local() * packed_);
    other_.resize(narrow_.size());
    for (Index v = 0; v < rows_; ++v) {
      for (Index i = 0; i < packed_; ++i)
        narrow_[v * packed_ + i] = i < std::ssize(columns) ? entry(v, columns[i]) : 0;
    }
  }

  /// Takes each piece's weighted mean out of packed vectors, which are in B's coordinates.
  void remove_null_space(Buffer<double>& vectors, std::span<const Local> columns) const {
    Matrix<double> means(problem_.n_pieces, std::ssize(columns), 0.0);
    for (Index v = 0; v < std::ssize(problem_.pieces); ++v) {
      const double mass =
          1 / (problem_.scales[v] * problem_.scales[v] * piece_masses_[problem_.pieces[v]]);
      for (Index i = 0; i < means.cols; ++i)
        means(problem_.pieces[v], i) += mass * vectors[v * packed_ + i];
    }
    comm_.allreduce(means.values);
    for (Index v = 0; v < std::ssize(problem_.pieces); ++v) {
      for (Index i = 0; i < means.cols; ++i)
        vectors[v * packed_ + i] -= means(problem_.pieces[v], i);
    }
  }

  /// Where eigenvalues differ by many orders of magnitude, the preconditioner blows up what the
  /// basis already holds, and the rest would be lost in the inner products.
  void remove_current_vectors() {
    Matrix<double> rows(chunk, packed_);
    Matrix<double> overlaps(width_, packed_, 0.0);
    const auto current = [&](Index first) {
      return Block(&basis_(first, 0), std::min(chunk, rows_ - first), width_, basis_.cols);
    };
    for (Index first = 0; first < rows_; first += chunk) {
      rows.rows = current(first).rows;
      for (Index i = 0; i < rows.rows; ++i) {
        for (Index j = 0; j < packed_; ++j)
          rows(i, j) = narrow_[(first + i) * packed_ + j] / problem_.scales[first + i];
      }
      add_inner_products(current(first), rows, overlaps);
    }
    comm_.allreduce(overlaps.values);
    for (Index first = 0; first < rows_; first += chunk) {
      multiply(current(first), overlaps, rows.values.data());
      for (Index i = 0; i < current(first).rows; ++i) {
        for (Index j = 0; j < packed_; ++j)
          narrow_[(first + i) * packed_ + j] -= rows(i, j) * problem_.scales[first + i];
      }
    }
  }

  /// Multiplies the packed vectors, and puts them and their images into the basis.
  void scatter(std::span<const Local> columns, Index first) {
    problem_.b.sweep(kernels::Sweep::multiply, packed_, nullptr, narrow_.data(), other_.data());
    applications_ += std::ssize(columns);
    for (Index v = 0; v < rows_; ++v) {
      const double scale = problem_.scales[v];
      const double unscale = 1 / scale;
      for (Index i = 0; i < std::ssize(columns); ++i) {
        basis_(v, first + columns[i]) = narrow_[v * packed_ + i] * unscale;
        images_(v, first + columns[i]) = other_[v * packed_ + i] * scale;
      }
    }
  }

  void extend(std::span<const Local> active, bool precondition) {
    if (precondition) {
      preconditioner_.apply(packed_, narrow_.data(), other_.data());
      narrow_.swap(other_);
      remove_null_space(narrow_, active);
      if (steps_ > 0 && values_.back() > wide_spread * values_.front()) remove_current_vectors();
    }
    scatter(active, 2 * width_);
  }

  void refresh() {
    const Buffer<Local> all = iota(width_);
    for (const Index first : {Index{0}, width_}) {
      gather(all, [&](Index v, Local j) { return basis_(v, first + j) * problem_.scales[v]; });
      remove_null_space(narrow_, all);
      scatter(all, first);
    }
  }

  /// Replaces X and P by the best that the basis holds. Columns that have converged add no P or W.
  void project(std::span<const Local> active) {
    const Index size = 3 * width_;
    Matrix<double> overlap(size, size, 0.0);
    Matrix<double> energy(size, size, 0.0);
    for (Index first = 0; first < rows_; first += chunk) {
      add_inner_products(rows_of(basis_, first), rows_of(basis_, first), overlap);
      add_inner_products(rows_of(basis_, first), rows_of(images_, first), energy);
    }
    comm_.allreduce(overlap.values);
    comm_.allreduce(energy.values);
    const auto is_finite = [](double value) { return std::isfinite(value); };
    if (!std::ranges::all_of(energy.values, is_finite) ||
        !std::ranges::all_of(overlap.values, is_finite)) {
      throw ConvergenceError(
          "the eigensolver overflowed; the weights span too many orders of magnitude");
    }
    for (Index i = width_; i < size; ++i) {
      if (!std::ranges::binary_search(active, i % width_)) overlap(i, i) = 0;
    }
    // One rank decides, because other processors' LAPACK might round, and so choose, otherwise.
    Eigenpairs ritz{std::vector<double>(width_, 0.0), {size, width_, 0.0}};
    comm_.agree([&] {
      if (comm_.is_root()) ritz = rayleigh_ritz(std::move(overlap), energy, width_);
    });
    comm_.allreduce(ritz.values);
    comm_.allreduce(ritz.vectors.values);
    values_ = ritz.values;
    advance(ritz.vectors);
  }

  void advance(const Matrix<double>& coefficients) {
    Matrix<double> change(3 * width_, 2 * width_, 0.0);
    for (Index i = 0; i < change.rows; ++i) {
      std::ranges::copy(coefficients.row(i), &change(i, 0));
      if (i >= width_) std::ranges::copy(coefficients.row(i), &change(i, width_));
    }
    residuals_.assign(width_, 0.0);
    Matrix<double> vectors(chunk, change.cols);
    Matrix<double> images(chunk, change.cols);
    for (Index first = 0; first < rows_; first += chunk) {
      multiply(rows_of(basis_, first), change, vectors.values.data());
      multiply(rows_of(images_, first), change, images.values.data());
      for (Index i = 0; i < std::min(chunk, rows_ - first); ++i) {
        for (Index j = 0; j < width_; ++j) {
          const double residual = images(i, j) - values_[j] * vectors(i, j);
          residuals_[j] += residual * residual;
          for (const Index column : {j, j + width_}) {
            basis_(first + i, column) = vectors(i, column);
            images_(first + i, column) = images(i, column);
          }
        }
      }
    }
    comm_.allreduce(residuals_);
    for (double& residual : residuals_) residual = std::sqrt(residual);
  }

  Block rows_of(const Matrix<double>& matrix, Index first) const {
    return {&matrix(first, 0), std::min(chunk, rows_ - first), matrix.cols, matrix.cols};
  }

  WarmStart result(Index wanted, bool converged) const {
    const auto pairs = [&](Range columns) {
      return Eigenpairs{{values_.begin() + columns.begin, values_.begin() + columns.end},
                        take_columns(basis_, columns)};
    };
    return {pairs({0, wanted}), pairs({wanted, width_}), converged, applications_};
  }

  const Problem& problem_;
  const Comm& comm_;
  Multigrid& preconditioner_;
  Index rows_;
  Index width_;
  std::vector<double> piece_masses_;
  Matrix<double> basis_;
  /// A times the basis.
  Matrix<double> images_;
  std::vector<double> values_;
  std::vector<double> residuals_;
  /// Two blocks of `packed_` columns, with room for the ghosts.
  Buffer<double> narrow_;
  Buffer<double> other_;
  int steps_ = 0;
  Index packed_ = 0;
  Index applications_ = 0;
};

}  // namespace

WarmStart warm_start(const Problem& problem, Multigrid& preconditioner, Index least_guards,
                     Random random, Iterate earlier, const AfterStep& after_step) {
  const Index wanted = problem.count - problem.n_pieces;
  const Index guards = std::max({least_guards, Index{1}, wanted / 6});
  Lobpcg iteration(problem, preconditioner, wanted + guards);
  earlier.steps > 0 ? iteration.start_from(std::move(earlier)) : iteration.start_at_random(random);
  return iteration.run(wanted, after_step);
}

}  // namespace rowflock::eigen
