#pragma once

#include <mpi.h>

#include <vector>

#include "rowflock/points.hpp"

namespace rowflock {

/// Takes column j from x to (x − offsets[j]) / scales[j].
struct Scaling {
  std::vector<double> offsets;
  std::vector<double> scales;

  /// Whether sparse rows would stay sparse.
  bool keeps_zeros() const;

  /// These throw InputError if the columns do not fit, or if zeros would not stay zeros.
  void apply(Points& points) const;
  void apply(Matrix<double>& points) const;
  void apply(SparsePoints& points) const;
  void undo(Matrix<double>& points) const;
};

/// The scaling that gives each column the mean 0 and the variance 1; one that is constant, or
/// would be but for rounding, is never magnified. Sparse rows are not shifted, which changes no
/// Euclidean distance. Collective, with the same bits on any number of ranks. Throws InputError on
/// every rank if a value is not finite.
Scaling standardization(MPI_Comm comm, DataView points);

/// The mean of each column's finite values, or NaN if it has none. Collective, with the same bits
/// on any number of ranks.
std::vector<double> column_means(MPI_Comm comm, DataView points);

}  // namespace rowflock
