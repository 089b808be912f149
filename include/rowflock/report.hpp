#pragma once

#include <mpi.h>

#include <array>
#include <span>
#include <string>
#include <vector>

#include "rowflock/points.hpp"

namespace rowflock {

/// A bounded sample of rows, placed in the plane.
struct Scatter {
  struct Dot {
    double x;
    double y;
    Label label;
  };

  std::vector<Dot> dots;
  std::array<std::string, 2> axes;
  /// What the rows are, such as "Points".
  std::string subject;
  /// Whether x is the Fiedler vector, which then gets a plot of its own.
  bool along_fiedler = false;
};

/// About 2,000 rows, with some from each cluster however small, on every rank. More than two
/// columns are projected on the sample's principal components; a single one is set against the row
/// number. `labels` may be empty on all ranks, and `names` too. Collective.
Scatter sample_scatter(MPI_Comm comm, DataView rows, std::span<const Label> labels,
                       std::span<const Index> sizes, std::span<const std::string> names);

/// A self-contained HTML page with the plots that a run's summary.json allows.
std::string report_page(const std::string& summary, const Scatter& scatter);

}  // namespace rowflock
