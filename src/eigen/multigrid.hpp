#pragma once

#include "eigen/laplacian.hpp"
#include "graph/hierarchy.hpp"

namespace rowflock::eigen {

/// A symmetric approximation to B⁻¹: an aggregation W-cycle with Gauss-Seidel smoothing. Without
/// coarse levels it is the inverse diagonal (Jacobi). Everything is collective.
class Multigrid {
 public:
  /// `finest` is of the hierarchy's graph. Coarse levels are built only if it `has_locality`.
  Multigrid(const LaplacianRows& finest, Hierarchy& hierarchy, bool has_locality);
  Multigrid(const Multigrid&) = delete;
  Multigrid& operator=(const Multigrid&) = delete;
  ~Multigrid();

  Index depth() const { return std::ssize(grids_); }

  /// For a graph without coarse levels, if the inverse diagonal turns out to be slow. Paths and
  /// sheets that hang from a small-world core get levels, in which the core is one vertex on each
  /// rank.
  void coarsen_slow_parts();

  /// x ≈ B⁻¹b. `x` has room for the ghosts.
  void apply(Index width, const double* b, double* x) { cycle(0, width, b, x); }

 private:
  struct Grid {
    const LaplacianRows* matrix;
    Buffer<double> residual{};
    /// This grid's problem, when it is posed by the finer one.
    Buffer<double> b{};
    Buffer<double> x{};
    Buffer<double> correction{};
  };

  void add_grids();
  void invert_last();
  void cycle(Index number, Index width, const double* b, double* x);
  void solve_coarse(Index number, Index width);

  Hierarchy& hierarchy_;
  bool has_merged_core_ = false;
  std::deque<LaplacianRows> coarse_matrices_;
  std::vector<Grid> grids_;
  /// Of the last grid, if that is small.
  Matrix<double> inverse_;
};

}  // namespace rowflock::eigen
