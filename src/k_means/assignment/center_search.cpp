#include "k_means/assignment/center_search.hpp"

#include <cmath>

#include "core/counting_sort.hpp"
#include "core/quantile.hpp"
#include "core/rows.hpp"
#include "k_means/assignment/projection.hpp"
#include "k_means/assignment/shared_grid.hpp"
#include "k_means/seeding/seeding.hpp"
#include "k_means/solvers/lloyd.hpp"
#include "points/survey.hpp"

namespace rowflock::k_means {
namespace {

using kernels::active;
using kernels::Candidates;

/// Distances on a grid are trusted from this many times its rounding. It is fine enough if most
/// rows lie this many times as far from their second centre.
constexpr double trusted_roundings = 8;
constexpr double roundings_apart = 20;
constexpr Index rows_for_grid = 64;
/// A cell has enough centres to fill the tile, and more where choosing among the cells would cost
/// more than searching them.
constexpr Index centers_per_cell = 32;
constexpr double cells_per_root = 4;
constexpr int cell_iterations = 3;
/// With fewer cells, or fewer rows for each, searching all centres is as quick.
constexpr Index fewest_cells = 8;
constexpr Index rows_per_cell = 16;
/// The reach is measured on so many rows, and for rough lists on so many centres of each.
constexpr Index rows_for_reach = 512;
constexpr Index few_nearest = 3;
constexpr double recall_for_limits = 0.9;
/// A row that is about as far from all cells gains little from the best of them, so it looks into
/// no more than this part, or a few.
constexpr Index visited_divisor = 8;
constexpr Index few_cells = 24;
/// What is suspect, and the wide reach, lie this many times beyond what this share of the sample,
/// and all of it, needs.
constexpr double safety_factor = 2;
constexpr double usual_share = 0.95;
/// Rounding may put the last wanted centres behind so many others.
constexpr Index spare_places = 2;
/// A block has rows enough to fill the tile for most cells, unless they or their lists take more
/// than this.
constexpr Index block_rows = 4096;
constexpr Index block_bytes = Index{6} << 20;

double quantile(const Comm& comm, const std::vector<double>& mine, double share) {
  std::vector<double> all = comm.concatenate(mine);
  return rowflock::quantile(all, share);
}

const kernels::Grid& choose_grid(const Dataset& data, const Centers& centers) {
  const DenseRows& rows = *data.rows().dense();
  const Survey& survey = rows.survey();
  if (!survey.byte_grid) return survey.grid;
  const Matrix<Neighbor> nearest =
      nearest_of_sample(rows, stratified_rows(data.comm(), rows.size(), rows_for_grid, Random(1)),
                        centers, std::min<Index>(2, centers.rows));
  std::vector<double> squares;
  for (Index i = 0; i < nearest.rows; ++i) squares.push_back(nearest.row(i).back().square);
  return std::sqrt(quantile(data.comm(), squares, 0.5)) >
                 roundings_apart * survey.byte_grid->usual_rounding()
             ? *survey.byte_grid
             : survey.grid;
}

}  // namespace

struct CenterSearch::Cells {
  /// Each cell starts on a block.
  Candidates centers;
  std::vector<Range> slots;
  Buffer<Label> cell_of{};
  /// Unset if all centres are one cell.
  std::optional<kernels::Panel> middles{};
  /// A row looks into the cells within this many times the least squared distance.
  double reach = 1;
  /// A row that finds no centre within this squared distance has probably missed its own, and looks
  /// again with a wider reach.
  double suspect = 0;
  double wide_reach = 1;
};

/// Some consecutive rows, and their lists.
class CenterSearch::Block {
 public:
  Block(const CenterSearch& owner, Range rows, PointsView points, Index count, Guesses guesses)
      : range(rows),
        nearest(points.rows, count, Neighbor{}),
        owner_(owner),
        guesses_(guesses ? guesses->subspan(rows.begin, rows.size()) : std::span<const Label>()),
        points_(points),
        no_names_(points.rows, -1),
        search_({points, no_names_}, owner.grid(), nearest) {}

  void look_into(const Cells& cells) {
    search_.trust_grid_from(owner_.trusted_distance());
    if (!cells.middles) return search_.scan(cells.centers);
    Buffer<Local> list = iota(points_.rows);
    double least_limit =
        kernels::half_square_limit(owner_.trusted_distance() * owner_.grid().scale, 0);
    probe(cells, list,
          {cells.reach, least_limit, std::max(few_cells, cells.middles->count / visited_divisor)});
    const auto is_full = [&](Local row) { return std::isfinite(nearest.row(row).back().square); };
    std::erase_if(
        list, [&](Local row) { return is_full(row) && nearest(row, 0).square <= cells.suspect; });
    for (double reach = cells.wide_reach; !list.empty(); reach *= 2, least_limit *= 2) {
      for (const Local row : list) std::ranges::fill(nearest.row(row), Neighbor{});
      probe(cells, list, {reach, least_limit, cells.middles->count});
      std::erase_if(list, is_full);
    }
  }

  /// Gives the listed centres their exact distances, and keeps so many.
  void measure(Index count) {
    std::vector<kernels::Match> matches;
    for (Local row = 0; row < nearest.rows; ++row) {
      for (const Neighbor& center : nearest.row(row))
        matches.push_back({row, static_cast<Local>(center.row)});
    }
    nearest = Matrix<Neighbor>(nearest.rows, count, Neighbor{});
    offer(matches);
  }

  void take_in_guesses() {
    std::vector<kernels::Match> matches;
    for (Local row = 0; row < std::ssize(guesses_); ++row) {
      const Label guess = guesses_[row];
      if (std::ranges::count(nearest.row(row), Index{guess}, &Neighbor::row) == 0)
        matches.push_back({row, guess});
    }
    offer(matches);
  }

  /// Of the lists so far, only their reach is kept.
  void look_at_all(const Candidates& centers, const std::optional<Projection>& projection) {
    for (Index row = 0; row < nearest.rows; ++row)
      std::ranges::fill(nearest.row(row), Neighbor{nearest.row(row).back().square});
    if (projection)
      search_.screen_images_first(projection->images(points_), projection->grid(), owner_.on_grid_);
    search_.trust_grid_from(INFINITY);
    search_.scan(centers);
  }

  Range range;
  Matrix<Neighbor> nearest;

 private:
  void offer(std::span<const kernels::Match> matches) {
    std::vector<double> squares(matches.size());
    active().distances(points_, owner_.centers_, matches, squares.data());
    for (std::size_t i = 0; i < matches.size(); ++i)
      kernels::offer(nearest.row(matches[i].row), {squares[i], matches[i].other});
  }

  void probe(const Cells& cells, std::span<const Local> list, kernels::Reach reach) {
    std::vector<kernels::Hit> hits;
    active().screen_near(search_.on_grid(), list, reach, *cells.middles, hits);
    // The cell of a row's guess goes first, or else its nearest, and gives the tight limit that
    // makes the others cheap.
    if (!guesses_.empty()) {
      const auto home = [&](Local i) { return cells.cell_of[guesses_[list[i]]]; };
      std::erase_if(
          hits, [&](const kernels::Hit& hit) { return hit.match.other == home(hit.match.row); });
      for (Local i = 0; i < std::ssize(list); ++i)
        hits.push_back({{i, home(i)}, std::numeric_limits<std::int32_t>::min()});
    }
    std::vector<const kernels::Hit*> first(list.size(), nullptr);
    for (const kernels::Hit& hit : hits) {
      const kernels::Hit*& best = first[hit.match.row];
      if (best == nullptr || hit.half_square < best->half_square) best = &hit;
    }
    const Index n_cells = std::ssize(cells.slots);
    Buffer<Local> visitors(hits.size());
    const Buffer<Index> starts = counting_sort(
        std::ssize(hits), 2 * n_cells,
        [&](Index i) {
          return hits[i].match.other + (first[hits[i].match.row] == &hits[i] ? 0 : n_cells);
        },
        [&](Index i, Index position) { visitors[position] = list[hits[i].match.row]; });
    for (Index turn = 0; turn < 2 * n_cells; ++turn)
      search_.scan_slots(
          cells.centers, cells.slots[turn % n_cells],
          std::span(visitors).subspan(starts[turn], starts[turn + 1] - starts[turn]));
  }

  const CenterSearch& owner_;
  std::span<const Label> guesses_;
  PointsView points_;
  Buffer<Index> no_names_;
  kernels::NeighborSearch search_;
};

CenterSearch::CenterSearch(const Dataset& data, const Centers& centers)
    : data_(data),
      rows_(*data.rows().dense()),
      centers_(centers),
      numbers_(iota<Index>(centers.rows)),
      grid_(&choose_grid(data, centers)),
      on_grid_(shared_on_grid(data.comm(), centers, *grid_)) {}

double CenterSearch::trusted_distance() const {
  return trusted_roundings * grid_->usual_rounding();
}

Candidates CenterSearch::laid_out(const kernels::GridRows& on_grid, Buffer<Local> order) const {
  kernels::Panel panel = shared_panel(data_.comm(), on_grid, order);
  return {{centers_, numbers_}, on_grid, std::move(order), std::move(panel)};
}

CenterSearch::Cells CenterSearch::make_cells(Index count, double recall) const {
  const Comm& comm = data_.comm();
  const Index k = centers_.rows;
  const Index n_cells =
      std::min(k / centers_per_cell, static_cast<Index>(cells_per_root * std::sqrt(k)));
  if (n_cells < fewest_cells || data_.total_rows() < rows_per_cell * n_cells)
    return {laid_out(on_grid_, Random(0).permutation(k)), {}};

  const Dataset as_rows = Dataset::of_centers(comm, centers_);
  Iterate start{seed_randomly(as_rows, n_cells, Random(0))};
  const Fit grouped = run_to_end(lloyd(as_rows, start, {cell_iterations, 0}));
  Buffer<Label> cell_of = comm.concatenate(grouped.labels);
  std::vector<Range> slots;
  Index end = 0;
  for (const double size : grouped.masses) {
    slots.push_back({end, end});
    end += round_up(static_cast<Index>(size), kernels::block);
  }
  Buffer<Local> order(end, 0);
  for (Local center = 0; center < k; ++center) order[slots[cell_of[center]].end++] = center;

  const std::vector<Local> sample = stratified_rows(comm, rows_.size(), rows_for_reach, Random(2));
  const Matrix<Neighbor> truth = nearest_of_sample(rows_, sample, centers_, count);
  const Matrix<Neighbor> nearest_cell = nearest_of_sample(rows_, sample, grouped.centers, 1);
  const double least_square = std::pow(trusted_distance(), 2);
  std::vector<kernels::Match> matches;
  for (Index e = 0; e < std::ssize(truth.values); ++e)
    matches.push_back({sample[e / count], cell_of[truth.values[e].row]});
  std::vector<double> needed(matches.size());
  rows_.distances(grouped.centers, matches, needed.data());
  for (Index e = 0; e < std::ssize(needed); ++e)
    needed[e] = needed[e] > least_square
                    ? needed[e] / std::max(nearest_cell(e / count, 0).square, least_square)
                    : 1;
  std::vector<double> nearest_squares;
  for (Index i = 0; i < truth.rows; ++i) nearest_squares.push_back(truth(i, 0).square);
  return {laid_out(on_grid_, std::move(order)),
          std::move(slots),
          std::move(cell_of),
          shared_panel(comm, shared_on_grid(comm, grouped.centers, *grid_), iota(n_cells)),
          std::max(1.0, quantile(comm, needed, recall)),
          safety_factor * std::max(least_square, quantile(comm, nearest_squares, usual_share)),
          safety_factor * std::max(1.0, quantile(comm, needed, 1))};
}

void CenterSearch::for_each_block(Index count, Guesses guesses,
                                  const std::function<void(Block&)>& search,
                                  const NearestSink& sink) const {
  const Index row_bytes = rows_.dim() * Index{sizeof(float)} + count * Index{sizeof(Neighbor)};
  data_.comm().agree([&] {
    RowBuffer buffer;
    for_each_piece({0, rows_.size()},
                   std::clamp(block_bytes / row_bytes, kernels::block, block_rows),
                   [&](Range range) {
                     Block block(*this, range, rows_.block(range, buffer),
                                 std::min(count, centers_.rows), guesses);
                     search(block);
                     sink(range, block.nearest);
                   });
  });
}

void CenterSearch::rough(Index count, double recall, Guesses guesses,
                         const NearestSink& sink) const {
  const Cells cells = make_cells(std::min(count, few_nearest), recall);
  for_each_block(
      count, guesses,
      [&](Block& block) {
        block.look_into(cells);
        block.take_in_guesses();
      },
      sink);
}

void CenterSearch::approximate(Index count, double recall, Guesses guesses,
                               const NearestSink& sink) const {
  const Cells cells = make_cells(count, recall);
  for_each_block(
      count + (grid_->has_bytes ? spare_places : 1), guesses,
      [&](Block& block) {
        block.look_into(cells);
        block.measure(count);
        block.take_in_guesses();
      },
      sink);
}

void CenterSearch::exact(Index count, Guesses guesses, const NearestSink& sink) const {
  const std::optional<Cells> cells =
      guesses && count == 1 ? std::nullopt : std::optional(make_cells(count, recall_for_limits));
  const std::optional<Projection> projection =
      Projection::if_faster(data_, centers_, count, on_grid_.words);
  const Buffer<Local> order = Random(0).permutation(centers_.rows);
  const Candidates all = projection ? laid_out(projection->on_grid(data_.comm(), centers_), order)
                                    : laid_out(on_grid_, order);
  for_each_block(
      count, guesses,
      [&](Block& block) {
        if (cells) {
          block.look_into(*cells);
          block.measure(count);
        }
        block.take_in_guesses();
        block.look_at_all(all, projection);
      },
      sink);
}

Matrix<Neighbor> nearest_of_sample(const DenseRows& rows, std::span<const Local> listed,
                                   const Centers& centers, Index count) {
  const Matrix<double> sample = rows.take(listed);
  return kernels::nearest_among({sample, Buffer<Index>(sample.rows, -1)},
                                {centers, iota<Index>(centers.rows)}, rows.survey().grid, count);
}

}  // namespace rowflock::k_means
