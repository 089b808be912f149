#pragma once

#include <functional>

#include "comm/comm.hpp"
#include "rowflock/scaling.hpp"

namespace rowflock::report {

/// Points with their clusters, as the run has worked on them.
struct Clustering {
  DataView rows;
  std::span<const Label> labels;
  std::span<const Index> sizes;
  Metric metric = Metric::euclidean;
  /// If known, these two save passes over the rows: the centres, and each row's squared distance
  /// from its own.
  const Matrix<double>* centers = nullptr;
  std::span<const double> squares{};
};

/// How the input calls things.
struct Names {
  /// Empty if the columns have none.
  std::span<const std::string> columns;
  std::function<std::string(Index own_row)> of_row;
  /// What took the input's units to those of the rows, if anything did.
  const Scaling* scaling = nullptr;
};

/// What sets the clusters apart. Values of columns are in the input's units.
struct Explanation {
  struct Cell {
    std::string column;
    double value;
    /// Its distance from the mean of all rows, in standard deviations of the column.
    double deviations;
  };

  struct Cluster {
    Label label;
    /// If only some clusters are listed, why this one is.
    std::string_view reason;
    /// The columns in which it stands out most, and then those of `overall`.
    std::vector<Cell> traits{};
    std::vector<Cell> cells{};
    std::vector<std::string> typical_rows{};
    std::vector<std::string> distant_rows{};
  };

  /// Of every cluster: the root mean square of its rows' distances from its centre.
  std::vector<double> spreads;
  std::vector<Cluster> listed;
  /// The mean of all rows, in the columns that tell the listed clusters apart best.
  std::vector<Cell> overall;
  Index n_columns = 0;
};

/// Up to so many clusters are all listed and drawn.
constexpr Index few_clusters = 40;
/// More dense columns than this without names are an embedding, or a map, and mean nothing singly.
constexpr Index most_unnamed_columns = 48;

/// Collective. The result is whole on the first rank only.
Explanation explain(const Comm& comm, const Clustering& clustering, const Names& names);

}  // namespace rowflock::report
