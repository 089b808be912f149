#include <cmath>

#include "support.hpp"

namespace rowflock::test {

BOOST_AUTO_TEST_SUITE(kmeans_cases)

BOOST_AUTO_TEST_CASE(an_offset_changes_no_label) {
  Matrix<double> points = blobs(400, 2, 1, 0);
  for (Index i = 0; i < 800; ++i)
    points.values[i] = std::round(points.values[i] * 8) / 128 + i / 2 % 2;
  const Matrix<float> plain = to_floats(points);
  for (double& value : points.values) value += 100000;
  const Buffer<Label> labels = kmeans(MPI_COMM_WORLD, share(plain), {.n_clusters = 2}).labels;
  BOOST_CHECK(kmeans(MPI_COMM_WORLD, share(to_floats(points)), {.n_clusters = 2}).labels == labels);
  const Buffer<Label> all = gathered(labels);
  for (Index i = 0; i < 400; ++i) BOOST_CHECK_EQUAL(all[i], (all[0] + i) % 2);
}

BOOST_AUTO_TEST_CASE(a_huge_outlier_costs_the_blobs_no_precision) {
  Matrix<double> points = blobs(901, 3, 3, 50);
  points(900, 1) = 1e12;
  const KMeansResult fit = kmeans(MPI_COMM_WORLD, share(points), {.n_clusters = 4});
  const Buffer<Label> labels = gathered(fit.labels);
  for (Index blob = 0; blob < 3; ++blob) {
    long double sum = 0;
    for (Index i = blob; i < 900; i += 3) sum += points(i, 1);
    BOOST_CHECK_CLOSE_FRACTION(fit.centers(labels[blob], 1), static_cast<double>(sum / 300), 1e-15);
  }
}

BOOST_AUTO_TEST_CASE(too_few_distinct_points_are_named) {
  const Matrix<double> points = matrix(1, {.1, .7, .1, .7, .1, .7, .1, .7, .1, .7});
  for (const Seeding init : {Seeding::kmeans_plus_plus, Seeding::random}) {
    check_refused([&] { kmeans(MPI_COMM_WORLD, share(points), {.n_clusters = 3, .init = init}); },
                  {"only 2 distinct points"});
  }
  BOOST_CHECK_LT(kmeans(MPI_COMM_WORLD, share(points), {.n_clusters = 2}).inertia, 1e-30);
  BOOST_CHECK_EQUAL(
      kmeans(MPI_COMM_WORLD, share(Matrix<double>(9, 2, 0.0)), {.n_clusters = 1}).inertia, 0);
}

BOOST_AUTO_TEST_CASE(a_centre_that_attracts_no_row_is_relocated) {
  const Matrix<double> points = blobs(300, 1, 3, 30);
  const KMeansResult fit =
      kmeans(MPI_COMM_WORLD, share(points),
             {.n_clusters = 4, .initial_centers = matrix(1, {0, 1e9, 0, -1e9}), .refine = false});
  BOOST_CHECK_GT(std::ranges::min(fit.sizes), 0);
}

BOOST_AUTO_TEST_CASE(labels_and_inertia_match_the_centres_however_a_run_ends) {
  const Matrix<double> points = blobs(1500, 5, 4, 1);
  for (const int max_iter : {0, 1, 3, 300}) {
    const KMeansResult fit =
        kmeans(MPI_COMM_WORLD, share(points),
               {.n_clusters = 11, .max_iter = max_iter, .refine = max_iter == 300});
    const Buffer<Label> labels = plain_nearest(points, fit.centers);
    BOOST_CHECK(gathered(fit.labels) == labels);
    double inertia = 0;
    for (Index i = 0; i < points.rows; ++i)
      inertia += plain_distance(points.row(i), fit.centers.row(labels[i]));
    CHECK_CLOSE(fit.inertia, inertia, 1e-10);
    BOOST_CHECK_EQUAL(fit.converged, max_iter == 300);
  }
}

BOOST_AUTO_TEST_CASE(k_is_checked_against_all_ranks_rows) {
  const Matrix<double> points = matrix(1, {0, 1, 10, 11, 30});
  BOOST_CHECK_EQUAL(kmeans(MPI_COMM_WORLD, share(points), {.n_clusters = 3}).inertia, 1);
  BOOST_CHECK_EQUAL(kmeans(MPI_COMM_WORLD, share(points), {.n_clusters = 5}).inertia, 0);
  check_refused([&] { kmeans(MPI_COMM_WORLD, share(points), {.n_clusters = 6}); },
                {"k = 6", "5 rows"});
}

BOOST_AUTO_TEST_CASE(a_nan_on_the_last_rank_is_located) {
  for (const Index n : {10, 20000}) {
    Matrix<double> points = blobs(n, 3, 2, 5);
    points(n - 1, 2) = std::nan("");
    check_refused([&] { kmeans(MPI_COMM_WORLD, share(points), {.n_clusters = 2}); },
                  {"row " + std::to_string(n - 1), "column 2", "NaN"});
  }
}

BOOST_AUTO_TEST_CASE(ranks_without_rows_plan_their_memory_as_those_with_weights_do) {
  // At this size, the weights decide whether the ranks ask the system about its memory.
  const Index n = Comm(MPI_COMM_WORLD).is_root() ? 300'000 : 0;
  std::vector<double> rows(n);
  for (Index i = 0; i < n; ++i) rows[i] = static_cast<double>(i % 2);
  const std::vector<double> weights(n, 2.0);
  const auto fit =
      kmeans(MPI_COMM_WORLD, {rows.data(), n, 1}, {.n_clusters = 2, .weights = weights});
  BOOST_CHECK_EQUAL(fit.inertia, 0);
  BOOST_CHECK_EQUAL(fit.sizes[0], 150'000);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace rowflock::test
