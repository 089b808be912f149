#pragma once

#include "comm/comm.hpp"
#include "core/fixed_point.hpp"
#include "core/random.hpp"
#include "kernels/grid.hpp"
#include "points/blocks.hpp"

// What every algorithm does with the caller's points first. All of it is collective.

namespace rowflock {

/// Squares of numbers up to this can be summed over any rows and columns.
constexpr double largest_value = 1e140;

/// Checks that the ranks agree on the columns and their type, and that there are rows.
Partition check_shape(const Comm& comm, DataView points);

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

/// This rank's part of `count` rows (or all), one from each stretch of the input.
std::vector<Local> stratified_rows(const Comm& comm, Index n_rows, Index count, Random random);

/// What a sample shows of all ranks' rows. It does not depend on how they are stored.
struct Survey {
  kernels::Grid grid;
  std::optional<kernels::Grid> byte_grid;
  /// About what a row takes in the more compact of dense and sparse form.
  Index row_bytes = 0;
  /// The columns that are not constant, or nearly so; at least 1.
  Index varying_columns = 1;
};

/// With `cosine`, of their directions.
Survey survey(const Comm& comm, DataView points, Metric metric = Metric::euclidean);

/// Returns false for a zero, which has no direction. Not collective.
bool make_unit(std::span<double> point);

/// The factors that give unit length to rows of these squared lengths. Throws InputError for a 0.
Buffer<double> unit_factors(const Comm& comm, Buffer<double> squares);
/// The same for the rows themselves, whose values it checks too.
Buffer<double> unit_factors(const Comm& comm, DataView points);

/// Turns squared distances, which for cosine are those of unit rows, into distances. Not
/// collective.
Matrix<double> as_distances(Matrix<double> squares, Metric metric);

/// Multiplies each sparse row's values by its factor. Not collective.
void scale_values(std::span<const Index> offsets, const double* factors, std::span<double> values);

/// The rows, which are no source, scaled to unit length in `buffer`.
DataView unit_rows(const Comm& comm, DataView points, RowBuffer& buffer);

}  // namespace rowflock
