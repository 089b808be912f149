#include <algorithm>
#include <cmath>

#include "comm/exchange.hpp"
#include "comm/sums.hpp"
#include "core/rows.hpp"
#include "k_means/assignment/center_groups.hpp"
#include "k_means/seeding/seeding.hpp"
#include "k_means/solvers/lloyd.hpp"
#include "neighbors/measure.hpp"
#include "neighbors/probes.hpp"
#include "neighbors/regions.hpp"
#include "points/survey.hpp"

namespace rowflock::neighbors {
namespace {

using kernels::Grid;

/// Points look into as many cells as half of a sample needs for this. The other half measures it.
constexpr double wanted_recall = 0.989;
constexpr Index sample_queries = 512;
/// There are √n cells, unless one would then hold too few points for so many lists.
constexpr Index lists_per_cell = 4;
/// Rough cells serve as well as good ones.
constexpr Index training_rows_per_cell = 32;
constexpr int training_iterations = 6;
/// Lists go by distances on the grid until the end, and are longer by this to make up for it.
constexpr Index spare_places = 1;

/// A resident's tags are those of Probes::choose(). The first pass takes each one's own cell, which
/// gives both sides the tight limits that make the second cheap.
class CellRegion final : public Region {
 public:
  CellRegion(const Comm& comm, const PointBatch& residents, Matrix<Neighbor>& nearest,
             const Grid& grid, Partition layout)
      : comm_(comm),
        residents_(residents),
        nearest_(nearest),
        grid_(grid),
        layout_(std::move(layout)),
        mine_(layout_.of(comm.rank())),
        own_search_(residents.named(), grid, nearest) {
    own_search_.trust_grid_from(trusted_distance(grid));
    for (const auto& members : listed_by_cell(residents, iota(nearest.rows), {0, 1}))
      cells_.emplace_back(residents.named(), own_search_.on_grid(), members);
  }

  Label passes() const override { return 2; }

  void search_residents(Label pass, std::span<const Local> listed) override {
    if (pass > 0) return visit_other_cells(own_search_, residents_, listed);
    const auto lists = listed_by_cell(residents_, listed, {0, 1});
    for (Index c = 0; c < mine_.size(); ++c) own_search_.scan(cells_[c], lists[c]);
  }

  void search(const PointBatch& queries, Matrix<Neighbor>& nearest) override {
    kernels::NeighborSearch search(queries.named(), grid_, nearest);
    search.trust_grid_from(trusted_distance(grid_));
    visit_other_cells(search, queries, iota(nearest.rows));
  }

  void other_ranks(Index i, double /*square*/, std::vector<int>& ranks) const override {
    for (const Label cell : residents_.tags.row(i)) {
      if (cell < 0) continue;
      const int rank = layout_.owner(cell);
      if (rank != comm_.rank() && !std::ranges::contains(ranks, rank)) ranks.push_back(rank);
    }
  }

  void finish() override {
    cells_.clear();
    measure_exactly(comm_, residents_.named(), nearest_);
    for (Index i = 0; i < nearest_.rows; ++i) std::ranges::sort(nearest_.row(i), std::less());
  }

 private:
  void visit_other_cells(kernels::NeighborSearch& search, const PointBatch& queries,
                         std::span<const Local> listed) const {
    const auto lists = listed_by_cell(queries, listed, {1, queries.tags.cols});
    for (Index c = 0; c < mine_.size(); ++c) search.scan(cells_[c], lists[c], &nearest_);
  }

  std::vector<std::vector<Local>> listed_by_cell(const PointBatch& queries,
                                                 std::span<const Local> listed, Range tags) const {
    std::vector<std::vector<Local>> lists(mine_.size());
    for (const Local i : listed) {
      for (const Label cell : queries.tags.row(i).subspan(tags.begin, tags.size())) {
        if (mine_.contains(cell)) lists[cell - mine_.begin].push_back(i);
      }
    }
    return lists;
  }

  const Comm& comm_;
  const PointBatch& residents_;
  Matrix<Neighbor>& nearest_;
  const Grid& grid_;
  Partition layout_;
  Range mine_;
  kernels::NeighborSearch own_search_;
  std::vector<kernels::Candidates> cells_;
};

/// Rough k-means centres, sorted so that close ones tend to share a rank.
Matrix<double> cell_centers(const Comm& comm, PointsView points, Index count, Random random) {
  using namespace k_means;
  const Points sample =
      take_rows(points, stratified_rows(comm, points.rows, training_rows_per_cell * count, random));
  const Dataset data = Dataset::of(comm, sample, Metric::euclidean);
  Iterate start{seed_randomly(data, count, random)};
  const Centers centers = run_to_end(lloyd(data, start, {training_iterations, 0})).centers;
  Buffer<Local> order = iota(count);
  order_by_place(centers, order, 1);
  return take_rows(centers, order);
}

/// Consecutive cells, dealt so that the ranks hold equally many points.
Partition deal_cells(const Comm& comm, std::span<const Index> sizes, Index n) {
  std::vector<Index> counts(comm.size(), 0);
  Index before = 0;
  for (const Index size : sizes) {
    ++counts[std::min<Index>((before + size / 2) / ceil_div(n, comm.size()), comm.size() - 1)];
    before += size;
  }
  return Partition(counts);
}

class CellSearch final : public Job<Accuracy> {
 public:
  CellSearch(const Comm& comm, NamedPoints points, Index count, SearchState& state, Random random)
      : comm_(comm),
        points_(points),
        state_(state),
        n_(comm.sum(points.points.rows)),
        count_(count),
        grid_(choose_grid(comm, points, random.stream(2))),
        truth_(comm, points, grid_, sample_queries, count, random.stream(1)) {
    const bool is_new = state.centers.rows == 0;
    if (is_new) {
      const Index n_cells = std::clamp<Index>(std::llround(std::sqrt(n_)), 1,
                                              std::max<Index>(1, n_ / (lists_per_cell * count)));
      state.centers = cell_centers(comm, points.points, n_cells, random.stream(0));
    }
    comm.agree([&] { probes_.emplace(state.centers, grid_); });
    const Probes::Rule rule = probes_->tune(comm, points.points, truth_, wanted_recall);
    reach_ = rule.reach;
    state.nearest.cols = std::min(count + spare_places, n_ - 1);
    if (is_new) state.cells = Matrix<Label>(points.points.rows, rule.cells, -1);
  }

  std::optional<Accuracy> step() override {
    if (!search_ && comm_.any(choose_more_cells())) return {};
    if (!search_) search_ = begin_search();
    if (!search_ || !search_->step()) return {};
    state_.nearest = take_columns(state_.nearest, {0, count_});
    return Accuracy{truth_.recall(comm_, state_.nearest)};
  }

  Status status() const override { return search_ ? search_->status() : Status{}; }

  void update_state() override {
    if (search_) search_->update_state();
  }

 private:
  /// How many points one step can compare with so many others each.
  Index affordable(double others) const {
    return 1 + static_cast<Index>(step_comparisons / others /
                                  static_cast<double>(points_.points.dim + pair_overhead));
  }

  /// Finds the nearest centres for a run of points that lack them. Returns whether there were any.
  bool choose_more_cells() {
    Matrix<Label>& cells = state_.cells;
    const Index n_cells = state_.centers.rows;
    while (next_ < cells.rows && cells(next_, 0) >= 0) ++next_;
    const Index first = next_;
    const Index last = std::min(cells.rows, first + affordable(static_cast<double>(n_cells)));
    while (next_ < last && cells(next_, 0) < 0) ++next_;
    if (next_ == first) return false;
    probes_->choose(slice(points_.points, {first, next_}), {cells.cols, reach_}, &cells(first, 0));
    return true;
  }

  /// Has each point look further until it sees enough others to fill its list. Returns false if one
  /// runs out of cells.
  bool fill_lists(std::span<const Index> sizes) {
    for (Index i = 0; i < state_.cells.rows; ++i) {
      Index seen = 0;
      for (const Label cell : state_.cells.row(i)) seen += cell >= 0 ? sizes[cell] : 0;
      for (Label& cell : state_.cells.row(i)) {
        if (cell < 0 && seen <= state_.nearest.cols) seen += sizes[cell = ~cell];
      }
      if (seen <= state_.nearest.cols) return false;
    }
    return true;
  }

  /// Null if some point's cells hold too few others, and all must choose more.
  JobPointer<Accuracy> begin_search() {
    Matrix<Label>& cells = state_.cells;
    const Index n_cells = state_.centers.rows;
    Buffer<Label> own = take_columns(cells, {0, 1}).values;
    const std::vector<Index> sizes = count_by_label(comm_, own, static_cast<Label>(n_cells));
    if (comm_.any(!fill_lists(sizes))) {
      cells = Matrix<Label>(cells.rows, std::min(2 * cells.cols, n_cells), -1);
      next_ = 0;
      return nullptr;
    }
    const Placement placement{std::move(own), deal_cells(comm_, sizes, n_)};
    return search_regions(
        comm_, points_, cells, placement, affordable(ratio(n_ * cells.cols, n_cells)), state_,
        [&](const PointBatch& residents, Matrix<Neighbor>& nearest) {
          return std::make_unique<CellRegion>(comm_, residents, nearest, grid_, placement.layout);
        });
  }

  const Comm& comm_;
  NamedPoints points_;
  SearchState& state_;
  Index n_;
  Index count_;
  Grid grid_;
  Truth truth_;
  std::optional<Probes> probes_;
  double reach_ = 0;
  /// Points before this one have their cells.
  Index next_ = 0;
  JobPointer<Accuracy> search_;
};

}  // namespace

JobPointer<Accuracy> cell_search(const Comm& comm, NamedPoints points, Index count,
                                 SearchState& state, Random random) {
  return std::make_unique<CellSearch>(comm, points, count, state, random);
}

}  // namespace rowflock::neighbors
