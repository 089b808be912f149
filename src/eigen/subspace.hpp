#pragma once

#include <functional>

#include "core/random.hpp"
#include "eigen/problem.hpp"

namespace rowflock::eigen {

/// The lowest Ritz vectors X of A beside its null space, and further directions in which to seek
/// better ones. Their values and residual norms are kept in an Iterate. Everything is collective.
class Subspace {
 public:
  /// Turns the residuals S⁻¹·r of these columns, or random ones of none, into directions S·v.
  using Precondition = std::function<void(std::span<const Local> columns, const Strip& residuals,
                                          Strip& directions)>;

  /// Takes the vectors of `state`. Before the first step, they may be any that are a good start.
  /// Products and the preconditioner take `columns_at_once` of them at a time.
  Subspace(const Problem& problem, Index width, Index columns_at_once, Iterate& state);

  Index width() const { return width_; }
  double operator()(Index vertex, Index column) const { return basis_(vertex, column); }

  /// How many times its tolerance a Ritz vector's residual is. Not collective.
  double excess(Index column) const;

  /// Makes the first Ritz vectors, of the given and of random ones.
  void start(Random random, const Precondition& precondition);

  /// One step of LOBPCG for these columns: Rayleigh-Ritz on X, their preconditioned residuals, and
  /// the last changes. Without `momentum`, the next step does without this one's changes.
  void descend(std::span<const Local> columns, const Precondition& precondition, bool momentum);

  /// Gives up the memory that include() does not need.
  void shrink();

  /// Rayleigh-Ritz on X and one more direction S·v.
  void include(Strip& direction);

  /// Whether a vector is so smooth that the inverse diagonal hardly tells it from others.
  bool is_smooth(Index column) const;

  /// X, and with `changes` the other directions too.
  Matrix<double> vectors(bool changes = false) const;

 private:
  void make_room(Index columns);
  void set_room(Index columns);
  void append(Strip& directions, Index columns);
  void append(const Matrix<double>& vectors);
  void remove_ritz_vectors(Strip& directions) const;
  void project(std::span<const Local> changes);
  void rotate(const Matrix<double>& coefficients);

  const Problem& problem_;
  const LocalGraph& graph_;
  Iterate& state_;
  Index width_;
  Index strip_columns_;
  /// X and then the directions, of which `size_` columns are in use; and A times them.
  Matrix<double> basis_;
  Matrix<double> images_;
  Index size_ = 0;
  Index projections_ = 0;
  Strip strip_;
  Strip product_;
};

}  // namespace rowflock::eigen
