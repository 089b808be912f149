#pragma once

#include "eigen/interpolation.hpp"
#include "eigen/problem.hpp"
#include "graph/hierarchy.hpp"

namespace rowflock::eigen {

/// A symmetric approximation to B⁻¹: a multigrid cycle over the hierarchy's aggregates, with
/// Gauss-Seidel smoothing. It runs two V-cycles on the first coarse level, and so visits no level
/// more than twice. Without coarse levels it is the inverse diagonal (Jacobi). Everything is
/// collective.
class Multigrid {
 public:
  /// `finest` is of the hierarchy's graph, with this surplus at each vertex. Coarse levels are
  /// built only if it `has_locality`.
  Multigrid(LaplacianRows& finest, double surplus, Hierarchy& hierarchy, bool has_locality);
  Multigrid(const Multigrid&) = delete;
  Multigrid& operator=(const Multigrid&) = delete;
  ~Multigrid();

  Index depth() const { return std::ssize(grids_); }

  bool is_built() const { return is_built_; }
  /// Whether it is the inverse diagonal, and has not been found slow.
  bool may_deepen() const { return depth() == 1 && !is_slow_; }

  /// Builds the coarse levels, unless it has. A small-world graph gets some only if the inverse
  /// diagonal `is_slow`: they are for paths and sheets that hang from its core, which becomes about
  /// one vertex for each rank.
  void build(bool is_slow = false);

  /// x ≈ B⁻¹b.
  void apply(const Strip& b, Strip& x);

 private:
  struct Grid {
    LaplacianRows* matrix;
    Buffer<double> residual{};
    /// This grid's problem, when it is posed by the finer one.
    Buffer<double> b{};
    Buffer<double> x{};
    /// From the next grid, unless that is constant on each aggregate.
    std::optional<Interpolation> interpolation{};
  };

  void coarsen_slow_parts();
  void add_grids();
  void invert_last();
  void cycle_again(Index number, Index width);
  void cycle(Index number, Index width, const double* b, double* x);

  Hierarchy& hierarchy_;
  double surplus_;
  bool has_locality_;
  bool is_built_ = false;
  bool is_slow_ = false;
  bool has_merged_core_ = false;
  std::deque<LocalGraph> coarse_graphs_;
  std::deque<LaplacianRows> coarse_matrices_;
  std::vector<Grid> grids_;
  /// Of the last grid, if that is small.
  Matrix<double> inverse_;
  Buffer<double> correction_;
};

}  // namespace rowflock::eigen
