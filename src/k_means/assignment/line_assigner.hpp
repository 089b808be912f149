#pragma once

#include "k_means/rows/rows.hpp"

namespace rowflock::k_means {

/// Assigns rows of one column, where sorting the centres beats any search, and many centres lie
/// closer than the grid can tell.
class LineAssigner final : public Assigner {
 public:
  explicit LineAssigner(PointsView points) : Assigner(points.rows), points_(points) {}

  void reassign(const Centers& centers, const MoveSink& report) override;

 private:
  /// A row whose offset from `center` lies strictly between the two limits is surely nearest to it.
  struct Zone {
    double center;
    double below;
    double above;
  };

  void follow(const Centers& centers);
  bool is_inside(double x, Label label) const {
    const Zone& zone = zones_[label + 1];
    return std::min(x - zone.center - zone.below, zone.above - (x - zone.center)) > 0;
  }
  Label nearest(double x) const;

  PointsView points_;
  /// The clusters in ascending order of their centres, and the points halfway between those.
  Buffer<Label> order_;
  std::vector<double> borders_;
  /// By cluster, after an empty one for rows without a label.
  std::vector<Zone> zones_;
};

}  // namespace rowflock::k_means
