#pragma once

#include <deque>

#include "eigen/level.hpp"

namespace rowflock::eigen {

/// A symmetric approximation to B⁻¹: an aggregation W-cycle with Gauss-Seidel smoothing. Where
/// the graph does not get sparser as it is coarsened, the inverse diagonal is faster, and is
/// used alone. Small stages move to fewer ranks. Everything is collective.
class Multigrid {
 public:
  Multigrid(const Level& finest, bool coarsen);

  Index depth() const { return std::ssize(stages_); }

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

  bool add_stage();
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
