#pragma once

#include "neighbors/truth.hpp"

namespace rowflock::neighbors {

/// The grid of bytes if the points' neighbours are far enough apart for it, and else that of 16
/// bits. Collective.
kernels::Grid choose_grid(const Comm& comm, NamedPoints points, Random random);

/// From this distance on, a grid ranks neighbours well enough for an approximate search.
double trusted_distance(const kernels::Grid& grid);

/// Chooses the cells that a point looks into: of its few nearest, those whose border with its own
/// cell is near it. Two points meet if either looks into the other's cell.
class Probes {
 public:
  /// The arguments must outlive it.
  Probes(const Matrix<double>& centers, const kernels::Grid& grid);

  struct Rule {
    /// How many of the nearest cells are considered.
    Index cells;
    /// The most that a border may be away, over the distance to the point's own centre.
    double reach;
  };

  /// The rule with which a sample meets this share of its true neighbours. Collective.
  Rule tune(const Comm& comm, PointsView points, const Truth& truth, double recall) const;

  /// Writes each point's nearest cells, its own first. Those beyond reach are written as ~cell.
  void choose(PointsView points, Rule rule, Label* cells) const;

 private:
  struct Border {
    Label cell;
    double distance;
  };

  Matrix<Border> borders(PointsView points, Index count) const;

  const kernels::Grid& grid_;
  /// Negative, so that they cannot be taken for a point's.
  Buffer<Index> names_;
  kernels::GridRows on_grid_;
  kernels::Candidates centers_;
};

}  // namespace rowflock::neighbors
