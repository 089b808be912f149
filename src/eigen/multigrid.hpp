#pragma once

#include <deque>

#include "eigen/level.hpp"
#include "graph/coarsen.hpp"

namespace rowflock::eigen {

/// A symmetric approximation to B⁻¹: an aggregation W-cycle with Gauss-Seidel smoothing. Where
/// the graph does not get sparser as it is coarsened, the inverse diagonal is faster, and is
/// used alone. Small stages move to fewer ranks. Everything is collective.
class Multigrid {
 public:
  Multigrid(const Level& finest, bool coarsen);

  Index depth() const { return std::ssize(stages_); }

  /// For a graph that has no stages, if the inverse diagonal turns out to be slow. Paths and sheets
  /// that hang from a small-world core get stages, in which the core is one vertex on each rank.
  void coarsen_slow_parts();

  /// x ≈ B⁻¹b. `x` has room for the ghosts.
  void apply(Index width, const double* b, double* x) { cycle(0, width, b, x); }

 private:
  struct Stage {
    const Level* level;
    /// Only ranks that are a multiple of this hold rows of the stage, or work on it.
    int stride = 1;
    /// The aggregate of each own vertex.
    Buffer<Local> parents{};
    /// If the next stage lies on fewer ranks: the way there, and this rank's aggregates' values.
    std::optional<Exchange> handover{};
    Buffer<double> handed{};
    Buffer<double> residual{};
    /// This stage's problem, when it is posed by the one above.
    Buffer<double> b{};
    Buffer<double> x{};
    Buffer<double> correction{};
  };

  /// Adds stages, of which the first has `groups`, for as long as that pays.
  void add_stages(Grouping groups);
  bool add_stage(Grouping groups);
  void invert_last();
  void cycle(Index stage, Index width, const double* b, double* x);
  void solve_coarse(Index stage, Index width);

  std::deque<LocalGraph> graphs_;
  std::deque<Level> levels_;
  std::vector<Stage> stages_;
  /// Of the last stage, if that is small.
  Matrix<double> inverse_;
};

}  // namespace rowflock::eigen
