#pragma once

#include "core/job.hpp"
#include "cut/small_graph.hpp"
#include "graph/hierarchy.hpp"

namespace rowflock::cut {

struct State {
  /// The best split so far, in the graph's given order. At first it is any, balanced or not.
  Sides sides;
  /// The rounds that are done, and how many of the last ones gained next to nothing.
  int rounds = 0;
  int misses = 0;
};

/// Multilevel bisection: the smallest cut found with each side at most `limit` in weight. The first
/// round splits a coarse level along combinations of the columns of `vectors`, and each further one
/// improves a band around the cut. The result is overloaded only if no balanced split was found.
/// All rows are in the graph's given order.
JobPointer<Sides> balanced_cut(Hierarchy& hierarchy, const Buffer<double>& vertex_weights,
                               const Matrix<double>& vectors, double limit, State& state,
                               Random random);

}  // namespace rowflock::cut
