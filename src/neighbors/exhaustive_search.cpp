#include "comm/repartition.hpp"
#include "core/rows.hpp"
#include "neighbors/inverted_index.hpp"
#include "neighbors/search.hpp"
#include "points/intake.hpp"
#include "points/survey.hpp"

namespace rowflock::neighbors {
namespace {

/// Fewer candidates would leave the distance tile half empty.
constexpr Index smallest_piece = 256;
/// For sparse points, a step takes about a second, and sends at most so many entries.
constexpr double step_products = 4e10;
constexpr Index step_entries = Index{4} << 20;

class ExhaustiveSearch final : public Job<Accuracy> {
 public:
  /// Offers a piece of all points to every list, given this rank's part of it. Collective.
  using Scan = std::function<void(Range piece, Range own)>;

  ExhaustiveSearch(const Comm& comm, Index rows, Index piece, SearchState& state, Scan scan)
      : layout_(comm.partition(rows)),
        mine_(layout_.of(comm.rank())),
        piece_(piece),
        state_(state),
        scan_(std::move(scan)) {
    comm.agree([&] {
      if (state.scanned == 0)
        state.nearest = Matrix<Neighbor>(rows, state.nearest.cols, Neighbor{});
    });
  }

  std::optional<Accuracy> step() override {
    const Range piece{state_.scanned, std::min(state_.scanned + piece_, layout_.total())};
    scan_(piece, own_part(piece, mine_));
    state_.scanned = piece.end;
    if (piece.end < layout_.total()) return {};
    return Accuracy{};
  }

  Status status() const override { return {.fraction = ratio(state_.scanned, layout_.total())}; }

 private:
  Partition layout_;
  Range mine_;
  Index piece_;
  SearchState& state_;
  Scan scan_;
};

}  // namespace

JobPointer<Accuracy> exhaustive_search(const Comm& comm, NamedPoints named, SearchState& state) {
  const PointsView points = named.points;
  const double affordable =
      step_comparisons / static_cast<double>(comm.max(points.rows) * (points.dim + pair_overhead));
  const Index length = std::min(std::max(static_cast<Index>(affordable), smallest_piece),
                                ceil_div(step_values, points.dim));
  const kernels::Grid grid = survey(comm, points).grid;
  std::optional<kernels::NeighborSearch> search;
  comm.agree([&] { search.emplace(named, grid, state.nearest); });
  return std::make_unique<ExhaustiveSearch>(
      comm, points.rows, length, state,
      [&comm, points, grid, search = *std::move(search)](Range piece, Range own) mutable {
        const Points candidates = concatenate_rows(comm, slice(points, own));
        comm.agree([&] {
          search.scan(
              kernels::Candidates({candidates, iota<Index>(piece.size(), piece.begin)}, grid));
        });
      });
}

JobPointer<Accuracy> exhaustive_search(const Comm& comm, SparseView points, SearchState& state) {
  const Index n = comm.sum(points.rows());
  const Index entries = comm.sum(points.offsets.back());
  const double affordable =
      step_products /
      static_cast<double>(comm.max(points.offsets.back() + pair_overhead * points.rows()));
  const Index length =
      round_up(1 + std::min(static_cast<Index>(affordable), step_entries * n / (entries + 1)),
               indexed_rows(n, entries));
  const Index first = comm.sum_before(points.rows());
  const double largest = check_values(comm, points).largest;
  return std::make_unique<ExhaustiveSearch>(
      comm, points.rows(), length, state, [=, &comm, &state](Range piece, Range own) {
        SparsePoints candidates;
        candidates.dim = points.dim;
        comm.agree([&] { append_rows(points, own, candidates); });
        candidates = concatenate_rows(comm, candidates);
        comm.agree(
            [&] { scan_sparse(points, first, candidates, piece.begin, largest, state.nearest); });
      });
}

}  // namespace rowflock::neighbors
