#include <algorithm>
#include <cmath>

#include "comm/exchange.hpp"
#include "comm/sums.hpp"
#include "core/rows.hpp"
#include "kmeans/center_groups.hpp"
#include "kmeans/lloyd.hpp"
#include "kmeans/seeding.hpp"
#include "neighbors/regions.hpp"
#include "points/intake.hpp"

namespace rowflock::neighbors {
namespace {

using kernels::Grid;
using kernels::nearest_among;

constexpr double wanted_recall = 0.987;

/// A resident's tags are the cells that it looks into, its own first.
class CellRegion final : public Region {
 public:
  CellRegion(const Cargo& residents, const Grid& grid, const Partition& layout, int rank)
      : residents_(residents), grid_(grid), layout_(layout), rank_(rank), mine_(layout.of(rank)) {}

  void search(const Cargo& queries, Matrix<Neighbor>& nearest) override {
    kernels::NeighborSearch search(queries.named(), grid_, nearest);
    const auto own_cells = listed_by_cell(queries, {0, 1});
    // The first queries are the residents themselves.
    for (Index c = std::ssize(cells_); c < mine_.size(); ++c) {
      cells_.emplace_back(residents_.named(), search.on_grid(), own_cells[c]);
    }
    // Its own cell gives a query the tight limits that make the other cells cheap.
    for (const auto& lists : {own_cells, listed_by_cell(queries, {1, queries.tags.cols})}) {
      for (Index c = 0; c < mine_.size(); ++c) search.scan(cells_[c], lists[c]);
    }
  }

  void other_ranks(Index i, double /*square*/, std::vector<int>& ranks) const override {
    for (const Label cell : residents_.tags.row(i)) {
      const int rank = layout_.owner(cell);
      if (rank != rank_ && std::ranges::find(ranks, rank) == ranks.end()) ranks.push_back(rank);
    }
  }

 private:
  std::vector<std::vector<Local>> listed_by_cell(const Cargo& queries, Range tags) const {
    std::vector<std::vector<Local>> lists(mine_.size());
    for (Local i = 0; i < queries.tags.rows; ++i) {
      for (const Label cell : queries.tags.row(i).subspan(tags.begin, tags.size())) {
        if (mine_.contains(cell)) lists[cell - mine_.begin].push_back(i);
      }
    }
    return lists;
  }

  const Cargo& residents_;
  const Grid& grid_;
  const Partition& layout_;
  int rank_;
  Range mine_;
  std::vector<kernels::Candidates> cells_;
};

/// Rough k-means centres, sorted so that close ones tend to share a rank.
Matrix<double> cell_centers(const Comm& comm, PointsView points, Index count, Random random) {
  using namespace clustering;
  const Points sample = take_rows(points, stratified_rows(comm, points.rows, 32 * count, random));
  const Dataset data = Dataset::of(comm, sample, Metric::euclidean);
  const Centers centers = lloyd(data, seed_randomly(data, count, random), {6, 0}).centers;
  Buffer<Local> order = iota(count);
  order_by_place(centers, order, 1);
  return take_rows(centers, order);
}

/// Each point's `count` nearest centres.
Matrix<Label> nearest_cells(NamedPoints points, const Matrix<double>& centers, const Grid& grid,
                            Index count) {
  // Negative names cannot be taken for the points' own.
  const Buffer<Index> names = kernels::rows_from(-centers.rows, centers.rows);
  const Matrix<Neighbor> nearest = nearest_among(points, {centers, names}, grid, count);
  Matrix<Label> cells(nearest.rows, count);
  std::ranges::transform(nearest.values, cells.values.begin(), [&](const Neighbor& center) {
    return static_cast<Label>(center.row + centers.rows);
  });
  return cells;
}

/// A sample of the points, with its true neighbours, on every rank.
struct Truth {
  Points points;
  Buffer<Index> rows;
  Matrix<Neighbor> nearest;

  Truth(const Comm& comm, NamedPoints all, const Grid& grid, Index count, Random random) {
    const std::vector<Local> drawn = stratified_rows(comm, all.points.rows, 640, random);
    points = concatenate_rows(comm, take_rows(all.points, drawn));
    rows = comm.concatenate(take_rows(all.rows.data(), 1, drawn).values);
    nearest = Matrix<Neighbor>(std::ssize(rows), count, Neighbor{});
    kernels::NeighborSearch search({points, rows}, grid, nearest);
    const Index piece = ceil_div(1 << 19, all.points.dim);
    for (Index first = 0; first < all.points.rows; first += piece) {
      const Range part{first, std::min(first + piece, all.points.rows)};
      search.scan(kernels::Candidates(
          {slice(all.points, part), all.rows.subspan(first, part.size())}, grid));
    }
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

}  // namespace

Approximation cell_search(const Comm& comm, NamedPoints points, Index count, Random random) {
  const Index n = comm.sum(points.points.rows);
  const Grid grid = survey(comm, points.points).grid;
  const Index n_cells =
      std::clamp<Index>(std::llround(std::sqrt(n)), 1, std::max<Index>(1, n / (4 * count)));
  const Matrix<double> centers = cell_centers(comm, points.points, n_cells, random.stream(0));
  const Truth truth(comm, points, grid, count, random.stream(1));

  for (Index probes = cells_needed(comm, points, truth, centers);;
       probes = std::min(2 * probes, n_cells)) {
    const Matrix<Label> cells = nearest_cells(points, centers, grid, probes);
    Buffer<Label> own(cells.rows);
    for (Index i = 0; i < cells.rows; ++i) own[i] = cells(i, 0);
    const std::vector<Index> sizes = count_by_label(comm, own, static_cast<Label>(n_cells));
    const auto sees_too_few = [&](Local i) {
      Index seen = 0;
      for (const Label cell : cells.row(i)) seen += sizes[cell];
      return seen <= count;
    };
    if (comm.any(std::ranges::any_of(iota(cells.rows), sees_too_few))) continue;

    const Homes homes{std::move(own), deal_cells(comm, sizes, n)};
    Matrix<Neighbor> nearest =
        search_regions(comm, points, cells, homes, count, [&](const Cargo& residents) {
          return std::make_unique<CellRegion>(residents, grid, homes.layout, comm.rank());
        });
    const double recall = measure_recall(comm, truth, nearest);
    return {std::move(nearest), recall};
  }
}

}  // namespace rowflock::neighbors
