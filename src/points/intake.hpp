#pragma once

#include "comm/comm.hpp"
#include "core/fixed_point.hpp"
#include "points/blocks.hpp"

// The checks that every algorithm makes of the caller's points first. All of it is collective.

namespace rowflock {

/// Squares of numbers up to this can be summed over any rows and columns.
constexpr double largest_value = 1e140;

/// Checks that the ranks agree on the columns and their type, and that there are rows.
Partition check_shape(const Comm& comm, DataView points);

/// Checks that the arrays fit together, and that each row's columns ascend. Not collective.
void check_structure(SparseView points);

/// Throws InputError, naming the first such value, unless all can be squared and summed. `mine`
/// holds the range of this rank's values; the result holds everyone's.
DynamicRange check_values(const Comm& comm, DataView points, DynamicRange mine);

/// Throws InputError if the caller's values are all too small to square. Means of them may be.
void check_scale(DynamicRange all);

/// Both, and finds the range itself.
DynamicRange check_values(const Comm& comm, DataView points);

/// All of these checks, for callers that do not look at the values anyway.
Partition check_points(const Comm& comm, DataView points);

/// What check_rows() finds.
struct Checked {
  /// Of all ranks' values, as `visit` saw them.
  DynamicRange range;
  /// For cosine, what gives each row unit length.
  Buffer<double> factors;
};

/// Checks the values of dense rows, and shows `visit(block, its range)` the good ones while they
/// are in cache. For cosine, they have unit length.
Checked check_rows(const Comm& comm, DataView points, Metric metric,
                   const std::function<void(PointsView, Range)>& visit);

/// Throws InputError unless there are none, or a usable one for each row. Collective.
void check_weights(const Comm& comm, std::span<const double> weights, Index n_rows);

}  // namespace rowflock
