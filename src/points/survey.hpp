#pragma once

#include "comm/comm.hpp"
#include "core/random.hpp"
#include "kernels/grid.hpp"
#include "points/blocks.hpp"

// Samples of the caller's points. All of it is collective.

namespace rowflock {

/// This rank's part of `count` rows (or all), one from each stretch of the input.
std::vector<Local> stratified_rows(const Comm& comm, Index n_rows, Index count, Random random);

/// So many such rows, in their order, on every rank. Collective.
Matrix<double> gathered_sample(const Comm& comm, DataView points, Index count);

/// The columns that are not constant, or nearly so; at least 1. Not collective.
Index count_varying(const Matrix<double>& rows);

/// What a sample shows of all ranks' rows. It does not depend on how they are stored.
struct Survey {
  kernels::Grid grid;
  std::optional<kernels::Grid> byte_grid;
  /// About what a row takes in the more compact of dense and sparse form.
  Index row_bytes = 0;
  Index varying_columns = 1;
};

/// With `cosine`, of their directions.
Survey survey(const Comm& comm, DataView points, Metric metric = Metric::euclidean);

}  // namespace rowflock
