#pragma once

#include "comm/comm.hpp"
#include "points/blocks.hpp"

// Unit length, for the cosine metric. What takes a communicator is collective.

namespace rowflock {

/// Returns false for a zero, which has no direction. Not collective.
bool make_unit(std::span<double> point);

/// The factors that give the rows unit length. Throws InputError for a zero row or a bad value.
Buffer<double> unit_factors(const Comm& comm, DataView points);

/// Turns squared distances, which for cosine are those of unit rows, into distances. Not
/// collective.
Matrix<double> as_distances(Matrix<double> squares, Metric metric);
void to_distances(std::span<const double> squares, Metric metric, std::span<double> out);

/// Multiplies each sparse row's values by its factor. Not collective.
void scale_values(std::span<const Index> offsets, const double* factors, std::span<double> values);

/// The rows, which are no source, scaled to unit length in `buffer`.
DataView unit_rows(const Comm& comm, DataView points, RowBuffer& buffer);

}  // namespace rowflock
