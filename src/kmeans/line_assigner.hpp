#pragma once

#include "kmeans/rows.hpp"

namespace rowflock::clustering {

/// Assigns rows of one column, where sorting the centres beats any search, and many centres lie
/// closer than the grid can tell.
class LineAssigner final : public Assigner {
 public:
  explicit LineAssigner(PointsView points) : points_(points), labels_(points.rows, -1) {}

  void reassign(const Centers& centers, const MoveSink& report) override;
  std::span<const Label> labels() const override { return labels_; }
  Buffer<Label> release_labels() override { return std::move(labels_); }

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
  Buffer<Label> labels_;
  /// The clusters in ascending order of their centres, and the points halfway between those.
  Buffer<Label> order_;
  std::vector<double> borders_;
  /// By cluster, after an empty one for rows without a label.
  std::vector<Zone> zones_;
};

}  // namespace rowflock::clustering
