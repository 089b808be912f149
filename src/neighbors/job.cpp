#include "neighbors/job.hpp"

#include "comm/exchange.hpp"
#include "core/rows.hpp"
#include "neighbors/affinity.hpp"
#include "neighbors/copies.hpp"
#include "points/intake.hpp"

namespace rowflock::neighbors {
namespace {

/// An exhaustive search that compares no more coordinates than this is as quick as any.
constexpr double quick_comparisons = 1e11;
constexpr Index fetched_values = Index{1} << 20;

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
    DataView all = points_;
    if (state_.stage == Stage::search_originals)
      all = read_rows(points_, originals(comm_, state_.found.graph.first_copies), originals_);
    const Partition layout = comm_.partition(all.rows());
    const Index n = layout.total();
    rows_ = kernels::rows_from(layout.of(comm_.rank()).begin, all.rows());
    SearchState& state = state_.search;
    move_rows(comm_, state.nearest, layout);
    move_rows(comm_, state.cells, layout);
    if (state.nearest.cols == 0) state.nearest.cols = count_neighbors(options_, n);

    if (all.is_sparse()) return sparse_search(comm_, sparse(all), state);
    const PointsView points = dense(all);
    const bool suits_tree = points.dim <= tree_dim_limit;
    const bool exact_is_quick =
        suits_tree || static_cast<double>(n) * n * (points.dim + pair_overhead) < quick_comparisons;
    if (options_.search == Search::exact ||
        (options_.search == Search::automatic && exact_is_quick))
      return (suits_tree ? tree_search : exhaustive_search)(comm_, {points, rows_}, state);
    return cell_search(comm_, {points, rows_}, state, Random(options_.seed));
  }

  void end_search(Accuracy accuracy) {
    NeighborGraph& found = state_.found;
    Matrix<Neighbor> nearest = std::exchange(state_.search, {}).nearest;
    if (state_.stage == Stage::search_originals) {
      nearest = share_with_copies(comm_, found.graph.first_copies, nearest);
    } else {
      found.neighbors = rows_of(nearest);
      found.recall = accuracy.recall;
      found.graph.first_copies = first_copies(comm_, nearest);
      state_.skips_copies = copies_crowd(comm_, nearest);
      if (state_.skips_copies) {
        found.distances = distances_of(nearest);
        state_.stage = Stage::search_originals;
        return;
      }
    }
    state_.search.nearest = std::move(nearest);
    state_.stage = Stage::weigh;
  }

  void weigh() {
    NeighborGraph& found = state_.found;
    const Matrix<Neighbor> nearest = std::move(state_.search.nearest);
    Buffer<Index> firsts = std::move(found.graph.first_copies);
    found.graph = state_.skips_copies ? weigh_neighbors(comm_, nearest, rows_of(nearest).values,
                                                        false, options_.affinity)
                                      : weigh_neighbors(comm_, nearest, found.neighbors.values,
                                                        !found.recall, options_.affinity);
    if (comm_.any(firsts != kernels::rows_from(layout_.of(comm_.rank()).begin, nearest.rows)))
      found.graph.first_copies = std::move(firsts);
    if (!state_.skips_copies) found.distances = distances_of(nearest);
  }

  Matrix<double> distances_of(const Matrix<Neighbor>& nearest) const {
    Matrix<double> squares(nearest.rows, nearest.cols);
    std::ranges::transform(nearest.values, squares.values.begin(), &Neighbor::square);
    return as_distances(std::move(squares), options_.metric);
  }

  /// For a stored search that has its neighbours, but not their distances.
  Matrix<double> measure_again() {
    if (options_.metric == Metric::cosine && PointsView(directions_.dense).dim == 0)
      points_ = unit_rows(comm_, points_, directions_);
    const PointsView points = dense(points_);
    const Matrix<Index>& lists = state_.found.neighbors;
    Matrix<double> squares(lists.rows, lists.cols);
    const Index count = std::ssize(lists.values);
    for_each_piece({0, comm_.max(count)}, ceil_div(fetched_values, points.dim), [&](Range piece) {
      piece = {std::min(piece.begin, count), std::min(piece.end, count)};
      std::vector<kernels::Match> matches;
      for (Index e = piece.begin; e < piece.end; ++e)
        matches.push_back(
            {static_cast<Local>(e / lists.cols), static_cast<Local>(e - piece.begin)});
      std::visit(
          [&](const auto* x) {
            const auto others =
                fetch(comm_, layout_, x, std::span(lists.values).subspan(piece.begin, piece.size()),
                      points.dim);
            kernels::active().distances(points, {others.data(), piece.size(), points.dim}, matches,
                                        squares.values.data() + piece.begin);
          },
          points.data);
    });
    return as_distances(std::move(squares), options_.metric);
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
