#include "k_means/assignment/projection.hpp"

#include <cmath>
#include <ranges>

#include "core/algebra.hpp"
#include "core/rows.hpp"
#include "k_means/assignment/center_search.hpp"
#include "k_means/assignment/shared_grid.hpp"
#include "points/directions.hpp"
#include "points/principal_axes.hpp"

namespace rowflock::k_means {
namespace {

using kernels::active;

/// With fewer pairs of a row and a centre on each rank, the trial would cost more than it can save.
constexpr double fewest_pairs = 0x1p28;
constexpr Index tried_centers = 512;
constexpr Index tried_rows = 128;
constexpr int iteration_steps = 2;
constexpr std::array<Index, 3> image_dims{16, 32, 64};
/// In the time that the screen takes for one word of one pair: its overhead for a pair, a
/// multiply-add of the projection, and the second screen of a pair and of each of its words.
constexpr double pair_cost = 3;
constexpr double product_cost = 3;
constexpr double survivor_cost = 600;
constexpr double survivor_word_cost = 6;
/// The estimates are rough.
constexpr double worthwhile = 0.8;
/// In steps of the grid. The distance from the span is the root of a difference, and so has only
/// half of a double's digits.
constexpr float image_rounding = 2;

/// Each as a direction from the origin, so that no far one counts for more than the others.
Matrix<double> directions_from(std::span<const double> origin, Matrix<double> points) {
  for (Index i = 0; i < points.rows; ++i) {
    std::ranges::transform(points.row(i), origin, points.row(i).begin(), std::minus());
    make_unit(points.row(i));
  }
  return points;
}

/// How many pairs of a row and a centre have their images within the row's last neighbour.
Index count_survivors(const Projection& projection, PointsView rows,
                      const Matrix<Neighbor>& nearest, const Centers& centers) {
  const kernels::Grid& grid = projection.grid();
  const kernels::GridRows on_grid(projection.images(rows), grid);
  const kernels::Panel panel(kernels::GridRows(projection.images(centers), grid));
  std::vector<double> squares(rows.rows);
  for (Index i = 0; i < rows.rows; ++i) squares[i] = nearest.row(i).back().square;
  return std::ssize(kernels::possibly_within(on_grid, iota(rows.rows), squares, grid.scale, panel));
}

}  // namespace

Projection::Projection(const Matrix<double>& axes, const kernels::Grid& of_points)
    : origin_(of_points.origin),
      axes_(axes.cols, axes.rows + 1, 0.0),
      // An image is as long as its point, and so fits a ball of the same size.
      grid_(std::vector<double>(axes.rows + 1, 0.0), of_points.scale) {
  for (Index axis = 0; axis < axes.rows; ++axis) {
    for (Index j = 0; j < axes.cols; ++j) axes_(j, axis) = axes(axis, j);
  }
}

std::optional<Projection> Projection::if_faster(const Dataset& data, const Centers& centers,
                                                Index count, Index screened_words) {
  const Comm& comm = data.comm();
  const DenseRows& rows = *data.rows().dense();
  const Survey& survey = rows.survey();
  const auto k = static_cast<double>(centers.rows);
  const auto dim = static_cast<double>(centers.cols);
  const auto words = static_cast<double>(screened_words);
  const auto cost_of = [&](Index image_dim, double surviving) {
    const auto length = static_cast<double>(image_dim);
    return k * (length / 2 + pair_cost + surviving * (survivor_cost + survivor_word_cost * words)) +
           product_cost * length * dim;
  };
  double least = worthwhile * k * (words + pair_cost);
  if (k * ratio(data.total_rows(), comm.size()) < fewest_pairs ||
      cost_of(image_dims[0], 0) >= least)
    return {};

  const std::vector<Local> listed = stratified_rows(comm, rows.size(), tried_rows, Random(4));
  std::vector<Projection> tried;
  std::vector<Index> survivors;
  const Index n_centers = std::min(tried_centers, centers.rows);
  comm.agree([&] {
    const Matrix<Neighbor> nearest = nearest_of_sample(rows, listed, centers, count);
    const Buffer<Local> order = Random(0).permutation(centers.rows);
    const Centers some = take_rows(centers, std::span(order).first(n_centers));
    const Matrix<double> axes = principal_axes(directions_from(survey.grid.origin, some),
                                               image_dims.back() - 1, iteration_steps);
    RowBuffer buffer;
    const PointsView sample = rows.block(listed, buffer);
    for (const Index image_dim : image_dims) {
      tried.emplace_back(take_rows(axes, iota(image_dim - 1)), survey.grid);
      survivors.push_back(count_survivors(tried.back(), sample, nearest, some));
    }
  });
  comm.allreduce(survivors);
  const Index pairs = comm.sum(std::ssize(listed)) * n_centers;
  std::optional<Projection> best;
  for (const auto& [projection, found] : std::views::zip(tried, survivors)) {
    if (const double cost = cost_of(projection.dim(), ratio(found, pairs)); cost < least)
      std::tie(least, best) = std::pair(cost, std::move(projection));
  }
  return best;
}

Matrix<double> Projection::images(PointsView points) const {
  constexpr Index at_once = 16;
  Matrix<double> found(points.rows, dim());
  for_each_piece({0, points.rows}, at_once, [&](Range some) {
    Matrix<double> offsets = to_doubles(slice(points, some));
    for (Index i = 0; i < some.size(); ++i)
      std::ranges::transform(offsets.row(i), origin_, offsets.row(i).begin(), std::minus());
    const Matrix<double> along = active().multiply(offsets, axes_);
    for (Index i = 0; i < some.size(); ++i) {
      const double rest = dot(offsets.row(i), offsets.row(i)) - dot(along.row(i), along.row(i));
      std::ranges::copy(along.row(i), found.row(some.begin + i).begin());
      found.row(some.begin + i).back() = std::sqrt(std::max(0.0, rest));
    }
  });
  return found;
}

kernels::GridRows Projection::on_grid(const Comm& comm, const Centers& centers) const {
  const Centers all =
      shared_matrix(comm, centers.rows, dim(), [&](Index c, std::span<double> image) {
        std::ranges::copy(images(slice(centers, {c, c + 1})).values, image.begin());
      });
  kernels::GridRows rows = shared_on_grid(comm, all, grid_);
  rows.rounding += image_rounding;
  return rows;
}

}  // namespace rowflock::k_means
