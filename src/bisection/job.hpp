#pragma once

#include "cut/job.hpp"
#include "embedding/job.hpp"

namespace rowflock::bisection {

struct State {
  embedding::State eigensolver;
  /// Empty until that has ended. For a disconnected graph, it is of the component that is cut.
  embedding::Embedding embedding;
  cut::State cut;
};

/// Spectral bisection (Fiedler): finds the components and the eigenvectors, splits along the second
/// one, and with `options.balance` refines that cut. `vertex_weights` may be empty on all ranks.
JobPointer<BisectResult> split_in_two(Hierarchy& hierarchy, Buffer<double> vertex_weights,
                                      const BisectOptions& options, State& state);

}  // namespace rowflock::bisection
