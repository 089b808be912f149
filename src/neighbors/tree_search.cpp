#include <algorithm>
#include <nanoflann.hpp>

#include "comm/exchange.hpp"
#include "core/rows.hpp"
#include "neighbors/regions.hpp"
#include "points/survey.hpp"

namespace rowflock::neighbors {
namespace {

/// Many boxes to a rank put its points in an order that the tree's memory accesses like.
constexpr Index points_per_box = 128;
constexpr int most_boxes = 8192;
/// A sample of this size gives the ranks equal shares to within a few percent.
constexpr Index sample_per_box = 4;
constexpr Index sample_per_rank = 1024;
/// A leaf of this size is quicker to scan than to split.
constexpr std::size_t leaf_size = 16;
/// About a second of queries, with the most columns.
constexpr Index step_queries = 100'000;

/// Space cut into boxes that hold equally many of a sample. Boxes are numbered so that those with
/// close numbers are close.
class Boxes {
 public:
  Boxes(const Matrix<double>& sample, Index count) : cuts_(count) {
    Buffer<Local> members = iota(sample.rows);
    cut(sample, members, {0, count});
  }

  Label box_of(std::span<const double> point) const {
    Range boxes{0, std::ssize(cuts_)};
    while (boxes.size() > 1) {
      const Index split = middle(boxes);
      const bool above = point[cuts_[split].axis] >= cuts_[split].value;
      boxes = {above ? split : boxes.begin, above ? boxes.end : split};
    }
    return static_cast<Label>(boxes.begin);
  }

  /// Calls `visit(rank)` for each rank that may have a box within `square` of the point.
  template <class Visit>
  void reach(std::span<const double> point, double square, const Partition& layout, Range boxes,
             Visit visit) const {
    if (const int rank = layout.owner(boxes.begin); boxes.end <= layout.of(rank).end)
      return visit(rank);
    const Index split = middle(boxes);
    const double gap = point[cuts_[split].axis] - cuts_[split].value;
    if (gap < 0 || gap * gap <= square) reach(point, square, layout, {boxes.begin, split}, visit);
    if (gap >= 0 || gap * gap <= square) reach(point, square, layout, {split, boxes.end}, visit);
  }

 private:
  struct Cut {
    Index axis = 0;
    double value = 0;
  };

  static Index middle(Range boxes) { return boxes.begin + boxes.size() / 2; }

  void cut(const Matrix<double>& sample, std::span<Local> members, Range boxes) {
    if (boxes.size() == 1 || members.empty()) return;
    const Index split = middle(boxes);
    Cut& best = cuts_[split];
    double widest = -1;
    for (Index j = 0; j < sample.cols; ++j) {
      const auto [low, high] =
          std::ranges::minmax(members, {}, [&](Local i) { return sample(i, j); });
      if (sample(high, j) - sample(low, j) > widest)
        std::tie(widest, best.axis) = std::pair(sample(high, j) - sample(low, j), j);
    }
    const Index below = std::ssize(members) * (split - boxes.begin) / boxes.size();
    std::ranges::nth_element(members, members.begin() + below, {},
                             [&](Local i) { return sample(i, best.axis); });
    best.value = sample(members[below], best.axis);
    cut(sample, members.first(below), {boxes.begin, split});
    cut(sample, members.subspan(below), {split, boxes.end});
  }

  /// By the first box above the cut.
  std::vector<Cut> cuts_;
};

/// The points as nanoflann reads them.
struct Cloud {
  Matrix<double> points;
  std::span<const Index> rows;

  std::size_t kdtree_get_point_count() const { return rows.size(); }
  double kdtree_get_pt(std::size_t i, std::size_t axis) const {
    return points.values[i * points.cols + axis];
  }
  template <class Box>
  bool kdtree_get_bbox(Box& /*box*/) const {
    return false;
  }
};

/// A query's list, as nanoflann fills it.
struct Results {
  using DistanceType = double;

  std::span<Neighbor> nearest;
  const Index* rows;
  Index self;

  /// Wide enough for ties, and for the rounding in the tree's bounds.
  double worstDist() const { return nearest.back().square * (1 + 1e-12) + 1e-300; }
  bool addPoint(double square, std::size_t i) const {
    if (rows[i] != self) offer(nearest, {square, rows[i]});
    return true;
  }
  static bool full() { return true; }
  static void sort() {}
};

/// `Dim` is the number of columns, or −1 for any.
template <int Dim>
class TreeRegion final : public Region {
 public:
  TreeRegion(const PointBatch& residents, Matrix<Neighbor>& nearest, Boxes boxes, Partition layout,
             int rank)
      : residents_(residents),
        nearest_(nearest),
        boxes_(std::move(boxes)),
        layout_(std::move(layout)),
        rank_(rank),
        cloud_{to_doubles(residents.points), residents.rows},
        tree_(static_cast<int>(cloud_.points.cols), cloud_,
              nanoflann::KDTreeSingleIndexAdaptorParams(leaf_size)) {}

  void search_residents(Label /*pass*/, std::span<const Local> listed) override {
    for (const Local i : listed) search_one(residents_, i, nearest_);
  }

  void search(const PointBatch& queries, Matrix<Neighbor>& nearest) override {
    for (Index i = 0; !cloud_.rows.empty() && i < nearest.rows; ++i)
      search_one(queries, i, nearest);
  }

  void other_ranks(Index i, double square, std::vector<int>& ranks) const override {
    std::array<double, tree_dim_limit> point{};
    copy_row(PointsView(residents_.points), i, point);
    boxes_.reach(point, square, layout_, {0, layout_.total()}, [&](int rank) {
      if (rank != rank_ && (ranks.empty() || ranks.back() != rank)) ranks.push_back(rank);
    });
  }

 private:
  void search_one(const PointBatch& queries, Index i, Matrix<Neighbor>& nearest) const {
    std::array<double, tree_dim_limit> point{};
    copy_row(PointsView(queries.points), i, point);
    Results results{nearest.row(i), cloud_.rows.data(), queries.rows[i]};
    tree_.findNeighbors(results, point.data(), {});
  }

  const PointBatch& residents_;
  Matrix<Neighbor>& nearest_;
  Boxes boxes_;
  Partition layout_;
  int rank_;
  Cloud cloud_;
  nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<double, Cloud>, Cloud, Dim>
      tree_;
};

}  // namespace

JobPointer<Accuracy> tree_search(const Comm& comm, NamedPoints named, SearchState& state) {
  const PointsView points = named.points;
  const Index per_rank = std::clamp<Index>(comm.sum(points.rows) / comm.size() / points_per_box, 1,
                                           std::max(1, most_boxes / comm.size()));
  const Index n_boxes = per_rank * comm.size();
  const Boxes boxes(
      gathered_sample(comm, points, sample_per_box * n_boxes + sample_per_rank * comm.size()),
      n_boxes);

  Placement placement{Buffer<Label>(points.rows), Partition::even(n_boxes, comm.size())};
  std::array<double, tree_dim_limit> point{};
  for (Index i = 0; i < points.rows; ++i) {
    copy_row(points, i, point);
    placement.cells[i] = boxes.box_of(point);
  }
  const auto make_region = [&](const PointBatch& residents,
                               Matrix<Neighbor>& nearest) -> std::unique_ptr<Region> {
    if (points.dim == 2)
      return std::make_unique<TreeRegion<2>>(residents, nearest, boxes, placement.layout,
                                             comm.rank());
    if (points.dim == 3)
      return std::make_unique<TreeRegion<3>>(residents, nearest, boxes, placement.layout,
                                             comm.rank());
    return std::make_unique<TreeRegion<-1>>(residents, nearest, boxes, placement.layout,
                                            comm.rank());
  };
  return search_regions(comm, named, {points.rows, 0}, placement, step_queries, state, make_region);
}

}  // namespace rowflock::neighbors
