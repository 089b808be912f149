#pragma once

#include <deque>

#include "eigen/level.hpp"

namespace rowflock::eigen {

/// A symmetric approximation to B⁻¹: an aggregation W-cycle with Gauss-Seidel smoothing. Where
/// the graph does not get sparser as it is coarsened, the inverse diagonal is faster, and is
/// used alone. Everything is collective.
class Multigrid {
 public:
  Multigrid(const Level& finest, bool coarsen);

  Index depth() const { return std::ssize(stages_); }

  /// x ≈ B⁻¹b. `x` has room for the ghosts.
  void apply(Index width, const double* b, double* x) { cycle(0, width, b, x); }

 private:
  struct Stage {
    const Level* level;
    /// The next stage's row for each own vertex.
    Buffer<Local> parents{};
    /// From here on, every rank holds the whole of each stage.
    bool next_is_replicated = false;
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

  Comm self_{MPI_COMM_SELF};
  std::deque<LocalGraph> graphs_;
  std::deque<Level> levels_;
  std::vector<Stage> stages_;
  /// Of the last stage, if that is small.
  Matrix<double> inverse_;
};

}  // namespace rowflock::eigen
