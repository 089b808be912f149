#include "neighbors/job.hpp"

#include "comm/repartition.hpp"
#include "core/rows.hpp"
#include "neighbors/affinity.hpp"
#include "neighbors/copies.hpp"
#include "neighbors/measure.hpp"
#include "points/copies.hpp"
#include "points/directions.hpp"
#include "points/intake.hpp"

namespace rowflock::neighbors {
namespace {

/// An exhaustive search that compares no more coordinates than this is as quick as any.
constexpr double quick_comparisons = 1e11;

class Connect final : public Job<NeighborGraph> {
 public:
  Connect(const Comm& comm, DataView points, const NeighborOptions& options, State& state)
      : comm_(comm),
        points_(points),
        options_(options),
        state_(state),
        layout_(check_points(comm, points)) {
    if (points.source() != nullptr)
      refuse("a neighbour search needs its points in memory, and not a source");
    if (options.metric == Metric::cosine && state.stage < Stage::weigh)
      points_ = unit_rows(comm, points, directions_);
    move_rows(comm, state.found.neighbors, layout_);
    move_rows(comm, state.found.distances, layout_);
    move_rows(comm, state.found.graph.first_copies, layout_);
    if (state.stage == Stage::weigh) move_rows(comm, state.search.nearest, layout_);
    if (state.stage != Stage::done) return;
    Graph& graph = state.found.graph;
    const Buffer<Index> lengths = repartition(comm, row_lengths(graph.offsets), 1, layout_);
    graph.offsets = row_offsets(lengths);
    graph.neighbors = repartition(comm, std::move(graph.neighbors), lengths);
    graph.weights = repartition(comm, std::move(graph.weights), lengths);
  }

  std::optional<NeighborGraph> step() override {
    if (state_.stage < Stage::weigh) {
      if (const auto accuracy = step_part(search_, [&] { return begin_search(); }))
        end_search(*accuracy);
      return {};
    }
    if (state_.stage == Stage::weigh) weigh();
    if (state_.found.distances.cols < state_.found.neighbors.cols)
      state_.found.distances = measure_again();
    return std::move(state_.found);
  }

  Status status() const override {
    if (state_.stage >= Stage::weigh) return {Task::weighing_edges};
    return {Task::finding_neighbors, search_ ? search_->status().fraction : -1};
  }

  void update_state() override {
    if (search_) search_->update_state();
  }

 private:
  JobPointer<Accuracy> begin_search() {
    const Index count = count_neighbors(options_, layout_.total());
    Buffer<Index>& firsts = state_.found.graph.first_copies;
    firsts = first_equal_rows(comm_, points_);
    state_.skips_copies = copies_crowd(comm_, firsts, count);
    const DataView all =
        state_.skips_copies ? read_rows(points_, originals(comm_, firsts), originals_) : points_;
    const Partition layout = comm_.partition(all.rows());
    const Index n = layout.total();
    if (n < 2) refuse("a graph needs at least 2 different points, and all are the same");
    rows_ = iota<Index>(all.rows(), layout.of(comm_.rank()).begin);
    SearchState& state = state_.search;
    move_rows(comm_, state.nearest, layout);
    move_rows(comm_, state.cells, layout);
    move_rows(comm_, state.passes, layout);
    if (state.nearest.cols == 0) state.nearest.cols = std::min(count, n - 1);

    if (all.is_sparse()) return exhaustive_search(comm_, sparse(all), state);
    const PointsView points = dense(all);
    const bool suits_tree = points.dim <= tree_dim_limit;
    const bool exact_is_quick =
        suits_tree || static_cast<double>(n) * n * (points.dim + pair_overhead) < quick_comparisons;
    if (options_.search == Search::exact ||
        (options_.search == Search::automatic && exact_is_quick))
      return suits_tree ? tree_search(comm_, {points, rows_}, state)
                        : exhaustive_search(comm_, {points, rows_}, state);
    return cell_search(comm_, {points, rows_}, std::min(count, n - 1), state,
                       Random(options_.seed));
  }

  void end_search(Accuracy accuracy) {
    NeighborGraph& found = state_.found;
    Matrix<Neighbor> nearest = std::exchange(state_.search, {}).nearest;
    originals_ = {};
    rows_ = Buffer<Index>();
    found.recall = accuracy.recall;
    if (state_.skips_copies) {
      const Buffer<Index>& firsts = found.graph.first_copies;
      nearest = share_with_copies(comm_, firsts, nearest);
      const Matrix<Neighbor> all =
          with_copies(comm_, firsts, nearest, count_neighbors(options_, layout_.total()));
      found.neighbors = rows_of(all);
      found.distances = distances_of(all);
      link_copies(comm_, firsts, nearest);
    } else {
      found.neighbors = rows_of(nearest);
    }
    state_.search.nearest = std::move(nearest);
    state_.stage = Stage::weigh;
  }

  void weigh() {
    NeighborGraph& found = state_.found;
    const Matrix<Index> different =
        state_.skips_copies ? rows_of(state_.search.nearest) : Matrix<Index>();
    Matrix<double> squares = squares_of(std::exchange(state_.search.nearest, {}));
    Buffer<Index> firsts = std::move(found.graph.first_copies);
    if (!comm_.any(firsts != iota<Index>(squares.rows, layout_.of(comm_.rank()).begin)))
      firsts = Buffer<Index>();
    found.graph = weigh_neighbors(comm_, state_.skips_copies ? different : found.neighbors, squares,
                                  !state_.skips_copies && !found.recall, options_.affinity);
    found.graph.first_copies = std::move(firsts);
    if (!state_.skips_copies) found.distances = as_distances(std::move(squares), options_.metric);
  }

  Matrix<double> distances_of(const Matrix<Neighbor>& nearest) const {
    return as_distances(squares_of(nearest), options_.metric);
  }

  /// For a stored search that has its neighbours, but not their distances.
  Matrix<double> measure_again() {
    if (options_.metric == Metric::cosine && PointsView(directions_.dense).dim == 0)
      points_ = unit_rows(comm_, points_, directions_);
    const Matrix<Index>& rows = state_.found.neighbors;
    Matrix<Neighbor> lists(rows.rows, rows.cols);
    std::ranges::transform(rows.values, lists.values.begin(),
                           [](Index row) { return Neighbor{0, row}; });
    rows_ = iota<Index>(lists.rows, layout_.of(comm_.rank()).begin);
    measure_exactly(comm_, {dense(points_), rows_}, lists);
    return distances_of(lists);
  }

  const Comm& comm_;
  DataView points_;
  const NeighborOptions& options_;
  State& state_;
  Partition layout_;
  RowBuffer directions_;
  RowBuffer originals_;
  /// The global rows of the points that are being searched.
  Buffer<Index> rows_;
  JobPointer<Accuracy> search_;
};

}  // namespace

JobPointer<NeighborGraph> connect(const Comm& comm, DataView points, const NeighborOptions& options,
                                  State& state) {
  return std::make_unique<Connect>(comm, points, options, state);
}

}  // namespace rowflock::neighbors
