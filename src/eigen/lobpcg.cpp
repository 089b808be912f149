#include "eigen/lobpcg.hpp"

#include <algorithm>
#include <cmath>

#include "core/rows.hpp"
#include "eigen/dense.hpp"

namespace rowflock::eigen {
namespace {

/// Krylov-Schur takes over after so many.
constexpr Index most_steps = 1000;
/// One guard vector for so many wanted ones keeps the last of those from converging slowly.
constexpr Index wanted_per_guard = 6;
/// The part of the tolerance to aim for, which leaves Krylov-Schur next to nothing to do.
constexpr double tolerance_margin = 0.5;
/// Images are updated along with the vectors, and drift from the true products within so many
/// steps.
constexpr Index refresh_steps = 32;
/// The squared length below which a combination of the basis counts as dependent.
constexpr double dependent = 1e-11;
/// A Rayleigh quotient below this part of the diagonal means many steps without coarse levels.
/// It is checked every few steps.
constexpr double smooth = 0.02;
constexpr Index smoothness_steps = 4;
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
  const Index dropped = std::ranges::upper_bound(lengths, dependent) - lengths.begin();
  Matrix<double> frame(size - dropped, size);
  for (Index i = 0; i < frame.rows; ++i) {
    for (Index j = 0; j < size; ++j)
      frame(i, j) = overlap(dropped + i, j) * scales[j] / std::sqrt(lengths[dropped + i]);
  }
  Matrix<double> reduced = product(product(frame, energy), transposed(frame, 1));
  Eigenpairs ritz{diagonalize(reduced), {}};
  reduced.rows = std::min(reduced.rows, count);
  ritz.vectors = transposed(product(reduced, frame), count);
  ritz.values.resize(count, 0.0);
  return ritz;
}

/// The basis is [X P W]: the current vectors, their last steps, and preconditioned residuals.
class Lobpcg final : public Job<Eigenpairs> {
 public:
  Lobpcg(const Problem& problem, Multigrid& preconditioner, Iterate& state, Index least_guards,
         Random random)
      : problem_(problem),
        comm_(problem.graph().comm()),
        preconditioner_(preconditioner),
        state_(state),
        rows_(problem.graph().rows()),
        wanted_(problem.count - problem.n_pieces),
        width_(wanted_ + std::max({least_guards, Index{1}, wanted_ / wanted_per_guard})),
        may_coarsen_(preconditioner.depth() == 1),
        piece_masses_(problem.piece_masses()) {
    comm_.agree([&] {
      basis_ = Matrix<double>(rows_, 3 * width_, 0.0);
      images_ = basis_;
      narrow_.reserve(problem.graph().halo.n_local() * kernels::sweep_width(width_));
      other_.reserve(narrow_.capacity());
    });
    const Matrix<double> given = std::exchange(state.vectors, {});
    const Index taken = std::min(given.cols, 2 * width_);
    for (Index v = 0; v < given.rows; ++v)
      std::ranges::copy(given.row(v).last(taken), &basis_(v, 0));
    if (taken > 0) refresh();
    if (taken > 0 && state.steps == 0) drop_vanished_columns();
    if (state.steps == 0) add_random_vectors(random);
  }

  std::optional<Eigenpairs> step() override {
    if (++state_.steps % refresh_steps == 0) refresh();
    const Buffer<Local> active = unconverged();
    state_.converged = active.empty() || active[0] >= wanted_;
    if (state_.converged || state_.steps > most_steps)
      return Eigenpairs{state_.values, take_columns(basis_, {0, width_})};
    if (may_coarsen_ && state_.steps % smoothness_steps == 0 && is_held_up()) {
      preconditioner_.coarsen_slow_parts();
      may_coarsen_ = false;
    }
    gather(active, [&](Index v, Local j) {
      return (images_(v, j) - state_.values[j] * basis_(v, j)) / problem_.scales[v];
    });
    extend(active, true);
    project(active);
    return {};
  }

  Status status() const override {
    const Buffer<Local> active = unconverged();
    if (active.empty()) return {};
    return {.fraction = ratio(active[0], wanted_), .measure = state_.residuals[active[0]]};
  }

  void update_state() override { state_.vectors = take_columns(basis_, {0, 2 * width_}); }

 private:
  Buffer<Local> unconverged() const {
    Buffer<Local> active = iota(width_);
    std::erase_if(active, [&](Local j) {
      return state_.residuals[j] <= tolerance_margin * problem_.tolerance(state_.values[j]);
    });
    return active;
  }

  /// A given unit vector that lay in the null space has left only rounding error, which would pass
  /// for an eigenvector.
  void drop_vanished_columns() {
    std::vector<double> squares(basis_.cols, 0.0);
    for (Index e = 0; e < std::ssize(basis_.values); ++e)
      squares[e % basis_.cols] += std::pow(basis_.values[e], 2);
    comm_.allreduce(squares);
    for (Index e = 0; e < std::ssize(basis_.values); ++e) {
      if (squares[e % basis_.cols] < dependent) basis_.values[e] = images_.values[e] = 0;
    }
  }

  void add_random_vectors(Random random) {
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

  /// Whether even the last vector is so smooth that the inverse diagonal hardly tells it from the
  /// others.
  bool is_held_up() const {
    double diagonal = 0;
    for (Index v = 0; v < rows_; ++v)
      diagonal +=
          std::pow(basis_(v, width_ - 1) * problem_.scales[v], 2) * problem_.b.diagonal()[v];
    return state_.values.back() < smooth * comm_.sum(diagonal);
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
    state_.products += std::ssize(columns);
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
      if (state_.steps > 0 && state_.values.back() > wide_spread * state_.values.front())
        remove_current_vectors();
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
    state_.values = ritz.values;
    advance(ritz.vectors);
  }

  void advance(const Matrix<double>& coefficients) {
    Matrix<double> change(3 * width_, 2 * width_, 0.0);
    for (Index i = 0; i < change.rows; ++i) {
      std::ranges::copy(coefficients.row(i), &change(i, 0));
      if (i >= width_) std::ranges::copy(coefficients.row(i), &change(i, width_));
    }
    state_.residuals.assign(width_, 0.0);
    Matrix<double> vectors(chunk, change.cols);
    Matrix<double> images(chunk, change.cols);
    for (Index first = 0; first < rows_; first += chunk) {
      multiply(rows_of(basis_, first), change, vectors.values.data());
      multiply(rows_of(images_, first), change, images.values.data());
      for (Index i = 0; i < std::min(chunk, rows_ - first); ++i) {
        for (Index j = 0; j < width_; ++j) {
          const double residual = images(i, j) - state_.values[j] * vectors(i, j);
          state_.residuals[j] += residual * residual;
          for (const Index column : {j, j + width_}) {
            basis_(first + i, column) = vectors(i, column);
            images_(first + i, column) = images(i, column);
          }
        }
      }
    }
    comm_.allreduce(state_.residuals);
    for (double& residual : state_.residuals) residual = std::sqrt(residual);
  }

  Block rows_of(const Matrix<double>& matrix, Index first) const {
    return {&matrix(first, 0), std::min(chunk, rows_ - first), matrix.cols, matrix.cols};
  }

  const Problem& problem_;
  const Comm& comm_;
  Multigrid& preconditioner_;
  Iterate& state_;
  Index rows_;
  Index wanted_;
  Index width_;
  bool may_coarsen_;
  std::vector<double> piece_masses_;
  Matrix<double> basis_;
  /// A times the basis.
  Matrix<double> images_;
  /// Two blocks of `packed_` columns, with room for the ghosts.
  Buffer<double> narrow_;
  Buffer<double> other_;
  Index packed_ = 0;
};

}  // namespace

JobPointer<Eigenpairs> lobpcg(const Problem& problem, Multigrid& preconditioner, Iterate& state,
                              Index least_guards, Random random) {
  return std::make_unique<Lobpcg>(problem, preconditioner, state, least_guards, random);
}

}  // namespace rowflock::eigen
