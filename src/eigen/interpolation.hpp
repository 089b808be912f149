#pragma once

#include "eigen/laplacian.hpp"
#include "graph/coarsen.hpp"

namespace rowflock::eigen {

/// The matrix P that takes values from aggregates to their members, as in smoothed aggregation
/// (Vaněk, Mandel and Brezina): constant on each aggregate, and then smoothed by a Jacobi step. Its
/// rows sum to 1. Everything is collective.
class Interpolation {
 public:
  Interpolation(const LocalGraph& graph, const Aggregates& aggregates);

  /// The W of PᵀBP, with sorted rows. Some of its weights are negative.
  LocalGraph coarse_graph(const LaplacianRows& fine) const;

  /// coarse = Pᵀ·fine, for rows of `width` values.
  void sum_up(const double* fine, Index width, Buffer<double>& coarse) const;
  /// fine += P·coarse. That buffer's rows beyond the own ones are overwritten.
  void add_down(Buffer<double>& coarse, Index width, double* fine) const;

 private:
  /// A row keeps only so many of its largest entries, or the coarse matrices would fill up.
  static constexpr Index row_entries = 4;

  Index rows_;
  /// Of own vertices and ghosts; a short row is padded with zeros.
  Matrix<double> shares_;
  Buffer<Local> aggregates_;
  /// Of the aggregates that those refer to.
  std::optional<Halo> halo_;
};

}  // namespace rowflock::eigen
