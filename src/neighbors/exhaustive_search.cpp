#include "comm/exchange.hpp"
#include "core/rows.hpp"
#include "neighbors/search.hpp"
#include "points/intake.hpp"

namespace rowflock::neighbors {
namespace {

/// Fewer candidates would leave the distance tile half empty.
constexpr Index smallest_piece = 256;

class ExhaustiveSearch final : public Job<Accuracy> {
 public:
  ExhaustiveSearch(const Comm& comm, NamedPoints mine, SearchState& state)
      : comm_(comm),
        points_(mine.points),
        layout_(comm.partition(points_.rows)),
        state_(state),
        grid_(survey(comm, points_).grid),
        search_(mine, grid_, state.nearest) {
    if (state.scanned == 0)
      state.nearest = Matrix<Neighbor>(points_.rows, state.nearest.cols, Neighbor{});
    const double affordable = step_comparisons / static_cast<double>(comm.max(points_.rows) *
                                                                     (points_.dim + pair_overhead));
    piece_ = std::min(std::max(static_cast<Index>(affordable), smallest_piece),
                      ceil_div(step_values, points_.dim));
  }

  std::optional<Accuracy> step() override {
    const Range piece{state_.scanned, std::min(state_.scanned + piece_, layout_.total())};
    const Points candidates =
        concatenate_rows(comm_, slice(points_, own_part(piece, layout_.of(comm_.rank()))));
    search_.scan(
        kernels::Candidates({candidates, kernels::rows_from(piece.begin, piece.size())}, grid_));
    state_.scanned = piece.end;
    if (piece.end < layout_.total()) return {};
    return Accuracy{};
  }

  Status status() const override { return {.fraction = ratio(state_.scanned, layout_.total())}; }

 private:
  const Comm& comm_;
  PointsView points_;
  Partition layout_;
  SearchState& state_;
  kernels::Grid grid_;
  kernels::NeighborSearch search_;
  Index piece_;
};

}  // namespace

JobPointer<Accuracy> exhaustive_search(const Comm& comm, NamedPoints points, SearchState& state) {
  return std::make_unique<ExhaustiveSearch>(comm, points, state);
}

}  // namespace rowflock::neighbors
