#include "k_means/assignment/projection.hpp"

#include <cmath>

#include "core/algebra.hpp"
#include "k_means/assignment/center_search.hpp"
#include "k_means/assignment/nearest.hpp"
#include "points/principal_axes.hpp"
#include "support.hpp"

namespace rowflock::test {

BOOST_AUTO_TEST_SUITE(projection_tests)

namespace {

using k_means::Projection;

/// Points near a subspace of so few dimensions, away from the origin.
Matrix<double> correlated(Index n, Index dim, Index factors, double noise, std::uint64_t seed) {
  const Matrix<double> loadings = blobs(dim, factors, 1, 0, 1);
  const Matrix<double> scores = blobs(n, factors, 1, 0, seed);
  Matrix<double> points(n, dim);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < dim; ++j)
      points(i, j) =
          100 + dot(scores.row(i), loadings.row(j)) + noise * Random(seed).uniform(i * dim + j);
  }
  return points;
}

/// The rows that are checked lie so far apart.
constexpr Index stride = 211;

void check_two_nearest(const Matrix<double>& points, const Matrix<double>& centers,
                       std::span<const Label> nearest) {
  for (Index i = 0; i < points.rows; i += stride) {
    std::vector<std::pair<double, Label>> all(centers.rows);
    for (Label c = 0; c < centers.rows; ++c)
      all[c] = {plain_distance(points.row(i), centers.row(c)), c};
    std::ranges::partial_sort(all, all.begin() + 2);
    BOOST_CHECK_EQUAL(nearest[2 * i], all[0].second);
    BOOST_CHECK_EQUAL(nearest[2 * i + 1], all[1].second);
  }
}

}  // namespace

BOOST_AUTO_TEST_CASE(principal_axes_are_found_in_order_and_stay_orthonormal) {
  // Three orthogonal rows among seven columns.
  const Matrix<double> rows = matrix(7, {0, 0.3, 0, 0, -0.4, 0, 0,  //
                                         0, 0.8, 0, 0, 0.6,  0, 0,  //
                                         0, 0,   0, 0, 0,    0, 0.001});
  on_each_instruction_set([&] {
    const Matrix<double> axes = principal_axes(rows, 9, 20);
    CHECK_CLOSE(std::abs(dot(axes.row(0), rows.row(1))), 1, 1e-7);
    CHECK_CLOSE(std::abs(dot(axes.row(1), rows.row(0))), 0.5, 1e-7);
    CHECK_CLOSE(std::abs(axes(2, 6)), 1, 1e-7);
    for (Index a = 0; a < axes.rows; ++a) {
      BOOST_CHECK_SMALL(dot(axes.row(a), axes.row(a)) - (a < 3 ? 1 : 0), 1e-14);
      for (Index b = 0; b < a; ++b) BOOST_CHECK_SMALL(dot(axes.row(a), axes.row(b)), 1e-14);
    }
  });
}

BOOST_AUTO_TEST_CASE(images_keep_lengths_and_lengthen_no_distance) {
  for (const Index dim : {9, 16, 75}) {
    const Matrix<double> points = blobs(37, dim, 4, 3, dim);
    const kernels::Grid grid = kernels::Grid::around(points);
    const std::vector<double> zero(16, 0.0);
    const Matrix<double> images =
        Projection(principal_axes(blobs(20, dim, 1, 0), 15, 1), grid).images(points);
    for (Index a = 0; a < points.rows; ++a) {
      CHECK_CLOSE(plain_distance(images.row(a), zero), plain_distance(points.row(a), grid.origin),
                  1e-9);
      for (Index b = 0; b < a; ++b)
        BOOST_CHECK_LE(plain_distance(images.row(a), images.row(b)),
                       plain_distance(points.row(a), points.row(b)) + 1e-9);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_search_through_images_is_exact) {
  const Comm comm(MPI_COMM_WORLD);
  constexpr Index k = 16'384;
  constexpr Index dim = 96;
  Matrix<double> centers = correlated(k, dim, 6, 0.3, 2);
  Matrix<double> points = correlated(k * comm.size(), dim, 6, 0.3, 3);
  // Among the rows that are checked, one is beyond the grid with its centre, and one has a tie.
  for (Index j = 0; j < dim; ++j) {
    centers(5, j) = (points(stride, j) *= 1e7) + 1;
    centers(9, j) = centers(70, j) = points(2 * stride, j);
  }
  const auto data = k_means::Dataset::of(comm, share(points), Metric::euclidean, {});
  BOOST_REQUIRE(Projection::if_faster(data, centers, 2, dim / 4));
  const Buffer<Label> nearest =
      gathered(predict(MPI_COMM_WORLD, share(points), centers, Metric::euclidean, {.n_nearest = 2})
                   .nearest.values);
  check_two_nearest(points, centers, nearest);
  // The last step of a fit starts from the labels that it has.
  const Buffer<Label> firsts = take_columns(Matrix<Label>::of(nearest, 2), {0, 1}).values;
  const Buffer<Label> seconds = take_columns(Matrix<Label>::of(nearest, 2), {1, 2}).values;
  const Buffer<Label> guesses(seconds.begin() + data.mine().begin,
                              seconds.begin() + data.mine().end);
  BOOST_CHECK(gathered(k_means::assign_nearest(data, centers, guesses).labels) == firsts);

  const Matrix<double> noise = blobs(points.rows, dim, 1, 0);
  BOOST_CHECK(
      !Projection::if_faster(k_means::Dataset::of(comm, share(noise), Metric::euclidean, {}),
                             blobs(k, dim, 1, 0, 4), 1, dim / 4));
}

BOOST_AUTO_TEST_CASE(images_keep_their_own_scale_beside_a_grid_of_bytes) {
  const Comm comm(MPI_COMM_WORLD);
  constexpr Index k = 8192;
  constexpr Index dim = 256;
  const Matrix<double> centers = correlated(k, dim, 12, 0.1, 2);
  const Matrix<double> points = correlated(4 * k * comm.size(), dim, 12, 0.1, 3);
  const auto data = k_means::Dataset::of(comm, share(points), Metric::euclidean, {});
  BOOST_REQUIRE(k_means::CenterSearch(data, centers).grid().has_bytes);
  BOOST_REQUIRE(Projection::if_faster(data, centers, 2, dim / 4));
  const auto found =
      predict(MPI_COMM_WORLD, share(points), centers, Metric::euclidean, {.n_nearest = 2});
  check_two_nearest(points, centers, gathered(found.nearest.values));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace rowflock::test
