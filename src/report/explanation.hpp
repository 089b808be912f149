#pragma once

#include <functional>

#include "comm/comm.hpp"
#include "report/column_names.hpp"
#include "rowflock/scaling.hpp"

namespace rowflock::report {

/// Points with their clusters, as the run has worked on them.
struct Clustering {
  DataView rows;
  std::span<const Label> labels;
  std::span<const Index> sizes;
  Metric metric = Metric::euclidean;
  /// The centres, and each row's squared distance from its own. Without them, the clusters' means
  /// are found.
  const Matrix<double>* centers = nullptr;
  std::span<const double> squares{};
};

/// How the input calls things.
struct Names {
  ColumnNames columns;
  std::function<std::string(Index own_row)> of_row;
  /// What took the input's units to those of the rows, if anything did.
  const Scaling* scaling = nullptr;
};

/// What sets the clusters apart. Values of columns are in the input's units.
struct Explanation {
  struct Cell {
    std::string column;
    double value;
    /// Its distance from the overall mean, in standard deviations of the column.
    double deviations;
    /// How many digits it takes to show a tenth of a deviation.
    int digits;
  };

  struct Cluster {
    Label label;
    /// If only some clusters are listed, why this one is.
    std::string_view reason;
    double spread;
    /// The columns in which it stands out most, and then those of `overall`.
    std::vector<Cell> traits{};
    std::vector<Cell> cells{};
    std::vector<std::string> typical_rows{};
    std::vector<std::string> distant_rows{};
  };

  /// Of every cluster that has rows: the root mean square of their distances from its centre.
  std::vector<double> spreads;
  std::vector<Cluster> listed;
  /// The mean of the centres, by the clusters' sizes, in the columns that tell the listed clusters
  /// apart best.
  std::vector<Cell> overall;
  Index n_columns = 0;
  /// Whether the rows were scaled to unit length, and so have lost the input's units.
  bool has_unit_rows = false;
};

/// Up to so many clusters are all listed and drawn.
constexpr Index few_clusters = 40;

/// Collective. The result is whole on the first rank only.
Explanation explain(const Comm& comm, const Clustering& clustering, const Names& names);

}  // namespace rowflock::report
