#include <algorithm>
#include <cmath>

#include "comm/exchange.hpp"
#include "comm/sums.hpp"
#include "core/rows.hpp"
#include "k_means/assignment/center_groups.hpp"
#include "k_means/seeding/seeding.hpp"
#include "k_means/solvers/lloyd.hpp"
#include "neighbors/regions.hpp"
#include "points/intake.hpp"

namespace rowflock::neighbors {
namespace {

using kernels::Grid;
using kernels::nearest_among;

/// Each point looks into as many cells as a sample needs for this. Half of the sample measures it.
constexpr double wanted_recall = 0.987;
constexpr Index sample_queries = 640;
/// There are √n cells, unless one would then hold too few points for so many lists.
constexpr Index lists_per_cell = 4;
/// Rough cells serve as well as good ones.
constexpr Index training_rows_per_cell = 32;
constexpr int training_iterations = 6;

/// A resident's tags are the cells that it looks into, its own first.
class CellRegion final : public Region {
 public:
  CellRegion(const PointBatch& residents, Matrix<Neighbor>& nearest, const Grid& grid,
             Partition layout, int rank)
      : residents_(residents),
        grid_(grid),
        layout_(std::move(layout)),
        rank_(rank),
        mine_(layout_.of(rank)),
        own_search_(residents.named(), grid, nearest) {
    for (const auto& members : listed_by_cell(residents, iota(nearest.rows), {0, 1}))
      cells_.emplace_back(residents.named(), own_search_.on_grid(), members);
  }

  void search_residents(std::span<const Local> listed) override {
    scan(own_search_, residents_, listed);
  }

  void search(const PointBatch& queries, Matrix<Neighbor>& nearest) override {
    kernels::NeighborSearch search(queries.named(), grid_, nearest);
    scan(search, queries, iota(nearest.rows));
  }

  void other_ranks(Index i, double /*square*/, std::vector<int>& ranks) const override {
    for (const Label cell : residents_.tags.row(i)) {
      const int rank = layout_.owner(cell);
      if (rank != rank_ && std::ranges::find(ranks, rank) == ranks.end()) ranks.push_back(rank);
    }
  }

 private:
  void scan(kernels::NeighborSearch& search, const PointBatch& queries,
            std::span<const Local> listed) const {
    // Its own cell gives a query the tight limits that make the other cells cheap.
    for (const Range tags : {Range{0, 1}, Range{1, queries.tags.cols}}) {
      const auto lists = listed_by_cell(queries, listed, tags);
      for (Index c = 0; c < mine_.size(); ++c) search.scan(cells_[c], lists[c]);
    }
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

  const PointBatch& residents_;
  const Grid& grid_;
  Partition layout_;
  int rank_;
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

/// A sample of the points, with its true neighbours, on every rank.
struct Truth {
  Points points;
  Buffer<Index> rows;
  Matrix<Neighbor> nearest;

  Truth(const Comm& comm, NamedPoints all, const Grid& grid, Index count, Random random) {
    const std::vector<Local> drawn = stratified_rows(comm, all.points.rows, sample_queries, random);
    points = concatenate_rows(comm, PointsView(take_rows(all.points, drawn)));
    rows = comm.concatenate(take_rows(all.rows.data(), 1, drawn).values);
    nearest = nearest_among({points, rows}, all, grid, count);
    // Merges the ranks' lists by agreeing on one place at a time.
    const Matrix<Neighbor> mine = nearest;
    std::vector<Index> next(mine.rows, 0);
    for (Index place = 0; place < count; ++place) {
      std::vector<double> squares(mine.rows);
      std::vector<Index> holders(mine.rows);
      for (Index i = 0; i < mine.rows; ++i) squares[i] = mine(i, next[i]).square;
      comm.allreduce(squares, MPI_MIN);
      for (Index i = 0; i < mine.rows; ++i)
        holders[i] = squares[i] == mine(i, next[i]).square ? mine(i, next[i]).row : Neighbor().row;
      comm.allreduce(holders, MPI_MIN);
      for (Index i = 0; i < mine.rows; ++i) {
        nearest(i, place) = {squares[i], holders[i]};
        next[i] += holders[i] == mine(i, next[i]).row ? 1 : 0;
      }
    }
  }
};

/// How many cells the even-numbered queries must look into for the wanted recall.
Index cells_needed(const Comm& comm, NamedPoints points, const Truth& truth,
                   const Matrix<double>& centers) {
  const Range mine = comm.partition(points.points.rows).of(comm.rank());
  std::vector<double> point(centers.cols);
  std::vector<double> squares(centers.rows);
  const auto measure = [&](PointsView from, Index row) {
    copy_row(from, row, point);
    kernels::active().distances_to_point(centers, point.data(), squares.data());
  };
  std::vector<Index> hits(centers.rows, 0);
  for (Index i = 0; i < truth.nearest.rows; i += 2) {
    measure(truth.points, i);
    const std::vector<double> from_query = squares;
    for (const Neighbor& neighbor : truth.nearest.row(i)) {
      if (!mine.contains(neighbor.row)) continue;
      measure(points.points, neighbor.row - mine.begin);
      const double to_its_cell = from_query[std::ranges::min_element(squares) - squares.begin()];
      ++hits[std::ranges::count_if(from_query,
                                   [&](double square) { return square < to_its_cell; })];
    }
  }
  comm.allreduce(hits);
  std::partial_sum(hits.begin(), hits.end(), hits.begin());
  return 1 +
         (std::ranges::lower_bound(hits, std::ceil(wanted_recall * hits.back())) - hits.begin());
}

/// Of the odd-numbered queries.
double measure_recall(const Comm& comm, const Truth& truth, const Matrix<Neighbor>& found) {
  const Range mine = comm.partition(found.rows).of(comm.rank());
  Index hits = 0;
  for (Index i = 1; i < truth.nearest.rows; i += 2) {
    if (!mine.contains(truth.rows[i])) continue;
    for (const Neighbor& neighbor : found.row(truth.rows[i] - mine.begin)) {
      hits += neighbor.square <= truth.nearest.row(i).back().square ? 1 : 0;
    }
  }
  const Index queries = truth.nearest.rows / 2;
  return static_cast<double>(comm.sum(hits)) / static_cast<double>(queries * found.cols);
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
  CellSearch(const Comm& comm, NamedPoints points, SearchState& state, Random random)
      : comm_(comm),
        points_(points),
        state_(state),
        n_(comm.sum(points.points.rows)),
        count_(state.nearest.cols),
        grid_(survey(comm, points.points).grid),
        truth_(comm, points, grid_, count_, random.stream(1)) {
    if (state.centers.rows > 0) return;
    const Index n_cells = std::clamp<Index>(std::llround(std::sqrt(n_)), 1,
                                            std::max<Index>(1, n_ / (lists_per_cell * count_)));
    state.centers = cell_centers(comm, points.points, n_cells, random.stream(0));
    state.cells =
        Matrix<Label>(points.points.rows, cells_needed(comm, points, truth_, state.centers), -1);
  }

  std::optional<Accuracy> step() override {
    if (!search_ && comm_.any(choose_more_cells())) return {};
    if (!search_) search_ = begin_search();
    if (!search_ || !search_->step()) return {};
    return Accuracy{measure_recall(comm_, truth_, state_.nearest)};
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
    // Negative names cannot be taken for the points' own.
    const Matrix<Neighbor> nearest =
        nearest_among({slice(points_.points, {first, next_}), points_.rows.subspan(first)},
                      {state_.centers, kernels::rows_from(-n_cells, n_cells)}, grid_, cells.cols);
    std::ranges::transform(nearest.values, &cells(first, 0), [&](const Neighbor& center) {
      return static_cast<Label>(center.row + n_cells);
    });
    return true;
  }

  /// Null if some point's cells hold too few others, and all must choose more.
  JobPointer<Accuracy> begin_search() {
    Matrix<Label>& cells = state_.cells;
    const Index n_cells = state_.centers.rows;
    Buffer<Label> own = take_columns(cells, {0, 1}).values;
    const std::vector<Index> sizes = count_by_label(comm_, own, static_cast<Label>(n_cells));
    const auto sees_too_few = [&](Local i) {
      Index seen = 0;
      for (const Label cell : cells.row(i)) seen += sizes[cell];
      return seen <= count_;
    };
    if (comm_.any(std::ranges::any_of(iota(cells.rows), sees_too_few))) {
      cells = Matrix<Label>(cells.rows, std::min(2 * cells.cols, n_cells), -1);
      next_ = 0;
      return nullptr;
    }
    const Placement placement{std::move(own), deal_cells(comm_, sizes, n_)};
    return search_regions(comm_, points_, cells, placement,
                          affordable(ratio(n_ * cells.cols, n_cells)), state_.nearest,
                          [&](const PointBatch& residents, Matrix<Neighbor>& nearest) {
                            return std::make_unique<CellRegion>(residents, nearest, grid_,
                                                                placement.layout, comm_.rank());
                          });
  }

  const Comm& comm_;
  NamedPoints points_;
  SearchState& state_;
  Index n_;
  Index count_;
  Grid grid_;
  Truth truth_;
  /// Points before this one have their cells.
  Index next_ = 0;
  JobPointer<Accuracy> search_;
};

}  // namespace

JobPointer<Accuracy> cell_search(const Comm& comm, NamedPoints points, SearchState& state,
                                 Random random) {
  return std::make_unique<CellSearch>(comm, points, state, random);
}

}  // namespace rowflock::neighbors
