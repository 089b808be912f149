#include <cmath>
#include <numeric>

#include "k_means/solvers/hartigan.hpp"
#include "support.hpp"

namespace rowflock::test {

BOOST_AUTO_TEST_SUITE(many_centers_tests)

namespace {

/// The inertia of these labels, with each centre at its cluster's mean.
double cost_of(const Matrix<double>& points, const Buffer<Label>& labels, Index k,
               std::span<const double> weights = {}, bool spherical = false) {
  Matrix<double> sums(k, points.cols, 0.0);
  std::vector<double> masses(k, 0.0);
  const std::vector<double> zero(points.cols, 0.0);
  double cost = 0;
  for (Index i = 0; i < points.rows; ++i) {
    const double weight = weights.empty() ? 1 : weights[i];
    for (Index j = 0; j < points.cols; ++j) sums(labels[i], j) += weight * points(i, j);
    masses[labels[i]] += weight;
    cost += weight * plain_distance(points.row(i), zero);
  }
  for (Index c = 0; c < k; ++c) {
    const double square = plain_distance(sums.row(c), zero);
    if (masses[c] > 0) cost -= spherical ? 2 * std::sqrt(square) - masses[c] : square / masses[c];
  }
  return cost;
}

Buffer<Label> planted(Index n, Index k) {
  Buffer<Label> labels(n);
  for (Index i = 0; i < n; ++i) labels[i] = static_cast<Label>(i % k);
  return labels;
}

Matrix<double> unit(Matrix<double> points) {
  for (Index i = 0; i < points.rows; ++i) {
    const double length = std::sqrt(plain_distance(points.row(i), std::vector(points.cols, 0.0)));
    for (double& value : points.row(i)) value /= length;
  }
  return points;
}

}  // namespace

BOOST_AUTO_TEST_CASE(hartigan_leaves_no_move_that_pays) {
  const Comm comm(MPI_COMM_WORLD);
  for (const Metric metric : {Metric::euclidean, Metric::cosine}) {
    const bool spherical = metric == Metric::cosine;
    const Matrix<double> points = unit(blobs(40, 20, 1, 0, 3));
    std::vector<double> weights(points.rows);
    for (Index i = 0; i < points.rows; ++i) weights[i] = 0.5 + Random(0).uniform(i);
    const auto data = k_means::Dataset::of(comm, share(points), metric, share_of(weights));
    k_means::Hartigan hartigan(data, take_rows(points, iota(5)), {});
    hartigan.settle(50);
    const k_means::Fit fit = std::move(hartigan).conclude();
    const Buffer<Label> labels = gathered(fit.labels);
    CHECK_CLOSE(fit.inertia, cost_of(points, labels, 5, weights, spherical), 1e-4);
    for (Index e = 0; e < points.rows * 5; ++e) {
      Buffer<Label> moved = labels;
      moved[e / 5] = static_cast<Label>(e % 5);
      BOOST_CHECK_GT(cost_of(points, moved, 5, weights, spherical), fit.inertia - 1e-3);
    }
  }
}

BOOST_AUTO_TEST_CASE(planted_clusters_are_all_found) {
  // In the last, the clusters are smaller than a step of either grid.
  for (const auto& [dim, spread] : {std::pair(128, 3.0), {3, 3000.0}, {130, 1e7}}) {
    const Matrix<double> points = blobs(Index{600} * 8, dim, 600, spread, dim);
    const KMeansResult fit = kmeans(MPI_COMM_WORLD, share(points), {.n_clusters = 600});
    BOOST_CHECK(fit.by_hartigan && fit.converged);
    CHECK_CLOSE(adjusted_rand(gathered(fit.labels), planted(points.rows, 600)), 1, 1e-9);
    CHECK_CLOSE(fit.inertia, 600 * 7 * dim, 4);
  }
}

BOOST_AUTO_TEST_CASE(the_default_beats_lloyd_and_labels_exactly) {
  const Matrix<double> points = blobs(4000, 128, 30, 0.5);
  KMeansOptions options{.n_clusters = 512};
  const KMeansResult fit = kmeans(MPI_COMM_WORLD, share(points), options);
  BOOST_CHECK(gathered(fit.labels) == plain_nearest(points, fit.centers));
  BOOST_CHECK(std::ranges::is_sorted(fit.loss_curve, std::greater()));
  options.init = Seeding::random;
  options.refine = false;
  BOOST_CHECK_LT(fit.inertia, 0.98 * kmeans(MPI_COMM_WORLD, share(points), options).inertia);

  const KMeansResult fixed =
      kmeans(MPI_COMM_WORLD, share(points), {.n_clusters = 512, .max_iter = 6, .tol = 0});
  CHECK_CLOSE(fixed.inertia, cost_of(points, gathered(fixed.labels), 512), 1e-9);
}

BOOST_AUTO_TEST_CASE(every_method_gives_the_same_bits_on_any_ranks_and_instruction_set) {
  Matrix<float> points = to_floats(blobs(3000, 130, 40, 1));
  for (Index j = 0; j < points.cols; ++j) points(7, j) *= 50;
  std::vector<double> weights(points.rows);
  for (Index i = 0; i < points.rows; ++i) weights[i] = i % 5 == 0 ? 0 : Random(0).uniform(i);
  Index turn = 0;
  for (KMeansOptions options :
       std::vector<KMeansOptions>{{.n_nearest = 3},
                                  {.metric = Metric::cosine, .weights = weights},
                                  {.search = Search::approximate, .n_nearest = 2},
                                  {.max_iter = 2, .refine = false, .search = Search::approximate},
                                  {.solver = Solver::minibatch, .max_iter = 2},
                                  {.solver = Solver::gradient_descent, .max_iter = 3},
                                  {.min_size = 5, .max_size = 6}}) {
    options.n_clusters = 520;
    const KMeansResult alone = kmeans(MPI_COMM_SELF, points, options);
    if (!options.weights.empty()) options.weights = share_of(weights);
    const std::vector<std::string> sets = instruction_sets();
    use_instruction_set(sets[(++turn + Comm(MPI_COMM_WORLD).size()) % sets.size()]);
    const KMeansResult together = kmeans(MPI_COMM_WORLD, share(points), options);
    use_instruction_set(sets.front());
    BOOST_CHECK(gathered(together.labels) == alone.labels);
    BOOST_CHECK(gathered(together.distances.values) == alone.distances.values);
    BOOST_CHECK(together.centers.values == alone.centers.values);
    BOOST_CHECK(together.recall == alone.recall);
    BOOST_CHECK_GT(std::ranges::min(together.sizes), 0);
  }
}

BOOST_AUTO_TEST_CASE(shared_centres_and_sums_in_pieces_give_the_bits_of_one_rank) {
  const Matrix<double> points = blobs(1500, 4200, 1000, 1);
  for (const KMeansOptions& options : std::vector<KMeansOptions>{
           {.n_clusters = 1024, .max_iter = 2},
           {.n_clusters = 1024, .init = Seeding::random, .max_iter = 1, .refine = false}}) {
    const KMeansResult together = kmeans(MPI_COMM_WORLD, share(points), options);
    const Buffer<Label> labels = gathered(together.labels);
    if (!Comm(MPI_COMM_WORLD).is_root()) continue;
    const KMeansResult alone = kmeans(MPI_COMM_SELF, points, options);
    BOOST_CHECK(labels == alone.labels);
    BOOST_CHECK(together.centers.values == alone.centers.values);
    BOOST_CHECK(together.loss_curve == alone.loss_curve);
  }
}

BOOST_AUTO_TEST_CASE(nearest_lists_equal_brute_force) {
  for (const auto& [dim, k, count] : {std::array{2, 5, 5},
                                      {1, 700, 2},
                                      {3, 900, 4},
                                      {40, 300, 1},
                                      {140, 600, 3},
                                      {33, 260, 70}}) {
    Matrix<double> points = blobs(400, dim, 9, 1, dim);
    Matrix<double> centers = blobs(k, dim, 9, 1, dim);
    // Ties, and a row and a centre far beyond the grid.
    std::ranges::copy(centers.row(1), &centers(k - 1, 0));
    points(3, 0) = centers(2, 0) = 1e4;
    std::vector<std::pair<double, Label>> expected;
    for (Index i = 0; i < points.rows; ++i) {
      std::vector<std::pair<double, Label>> all(k);
      for (Label c = 0; c < k; ++c) all[c] = {plain_distance(points.row(i), centers.row(c)), c};
      std::ranges::sort(all);
      expected.insert(expected.end(), all.begin(), all.begin() + count);
    }
    on_each_instruction_set([&, count = count] {
      const KMeansResult found =
          predict(MPI_COMM_WORLD, share(points), centers, Metric::euclidean, {.n_nearest = count});
      const Matrix<Label> nearest = gathered(found.nearest);
      const Matrix<double> distances = gathered(found.distances);
      Index wrong = 0;
      for (std::size_t e = 0; e < expected.size(); ++e)
        wrong += nearest.values[e] != expected[e].second ||
                         std::abs(distances.values[e] - std::sqrt(expected[e].first)) > 1e-9
                     ? 1
                     : 0;
      BOOST_CHECK_EQUAL(wrong, 0);
      BOOST_CHECK(gathered(found.labels) == take_columns(nearest, {0, 1}).values);
    });
  }
}

BOOST_AUTO_TEST_CASE(cosine_distances_are_one_less_the_cosine) {
  const Matrix<double> points = matrix(2, {3, 4, 0, -2});
  const KMeansResult found = predict(MPI_COMM_WORLD, share(points), matrix(2, {5, 0, 0, 1}),
                                     Metric::cosine, {.n_nearest = 2});
  BOOST_CHECK((gathered(found.nearest).values == Buffer<Label>{1, 0, 0, 1}));
  const Buffer<double> distances = gathered(found.distances).values;
  const std::array expected{0.2, 0.4, 1.0, 2.0};
  for (std::size_t e = 0; e < expected.size(); ++e) CHECK_CLOSE(distances[e], expected[e], 1e-9);
  check_refused(
      [&] { predict(MPI_COMM_WORLD, share(points), points, Metric::cosine, {.n_nearest = 3}); },
      {"`n_nearest`", "k = 2"});
}

BOOST_AUTO_TEST_CASE(the_reported_recall_is_that_of_the_labels) {
  // With no more rows than the sample has, the measure covers them all.
  const Matrix<double> all = blobs(6000, 32, 1, 0);
  const Matrix<double> points = to_doubles(slice(all, {0, 1900}));
  const Matrix<double> centers = to_doubles(slice(all, {2900, 6000}));
  const KMeansResult found = predict(MPI_COMM_WORLD, share(points), centers, Metric::euclidean,
                                     {.search = Search::approximate});
  const Buffer<Label> truth = plain_nearest(points, centers);
  const Buffer<Label> labels = gathered(found.labels);
  const Index right = std::inner_product(truth.begin(), truth.end(), labels.begin(), Index{0},
                                         std::plus(), std::equal_to());
  BOOST_CHECK_EQUAL(found.recall.value_or(-1), ratio(right, points.rows));
  BOOST_CHECK(points.rows / 2 < right && right < points.rows);
}

BOOST_AUTO_TEST_CASE(size_bounds_hold_where_near_clusters_cannot_meet_them) {
  for (Index trial = 0; trial < 6; ++trial) {
    // Islands whose sizes are no multiples of the bounds, and in some trials many copies of a row.
    Matrix<double> points = blobs(1500, trial % 2 == 0 ? 2 : 40, 7, 100, trial);
    for (Index i = 0; trial >= 3 && i < 700; ++i)
      std::ranges::copy(points.row(1499), &points(i, 0));
    const auto [least, most] =
        std::vector<std::pair<Index, Index>>{{10, 10}, {1, 11}, {9, 1500}}[trial % 3];
    const KMeansResult fit = kmeans(MPI_COMM_WORLD, share(points),
                                    {.n_clusters = 150, .min_size = least, .max_size = most});
    const Buffer<Label> labels = gathered(fit.labels);
    for (Label c = 0; c < 150; ++c) {
      const Index size = std::ranges::count(labels, c);
      BOOST_CHECK(size == fit.sizes[c] && least <= size && size <= most);
    }
    CHECK_CLOSE(fit.inertia, cost_of(points, labels, 150), 1e-4);
  }
}

BOOST_AUTO_TEST_CASE(equal_sizes_find_planted_clusters) {
  // Free sizes would rather split the wide clusters, and merge the narrow ones.
  Matrix<double> points(Index{200} * 6, 2);
  for (Index i = 0; i < points.rows; ++i) {
    const Index c = i % 200;
    points(i, 0) =
        c < 100 ? 100 * c + 8 * Random(0).uniform(i) : -0.1 * c + 0.01 * Random(0).uniform(i);
    points(i, 1) = 0;
  }
  const KMeansResult fit =
      kmeans(MPI_COMM_WORLD, share(points), {.n_clusters = 200, .max_size = 6});
  CHECK_CLOSE(adjusted_rand(gathered(fit.labels), planted(points.rows, 200)), 1, 1e-9);
}

BOOST_AUTO_TEST_CASE(far_rows_keep_their_centres_under_a_bound_that_allows_it) {
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    Matrix<double> points = blobs(1500, 8, 1, 0, seed);
    for (Index e = 0; e < 20 * points.cols; ++e) points.values[e] *= 100;
    const double free = kmeans(MPI_COMM_WORLD, share(points), {.n_clusters = 150}).inertia;
    BOOST_CHECK_LT(
        kmeans(MPI_COMM_WORLD, share(points), {.n_clusters = 150, .max_size = 12}).inertia,
        1.2 * free);
  }
}

BOOST_AUTO_TEST_CASE(too_few_distinct_rows_are_refused) {
  const Matrix<double> few = blobs(550, 130, 5, 2);
  const Matrix<double> points = take_rows(few, planted(2000, 550));
  check_refused([&] { kmeans(MPI_COMM_WORLD, share(points), {.n_clusters = 600}); },
                {"only 550 distinct"});
  BOOST_CHECK_SMALL(kmeans(MPI_COMM_WORLD, share(points), {.n_clusters = 550}).inertia, 1e-6);
  BOOST_CHECK_EQUAL(kmeans(MPI_COMM_WORLD, share(few), {.n_clusters = 550}).inertia, 0);
}

BOOST_AUTO_TEST_CASE(means_may_be_smaller_than_any_input) {
  Matrix<double> points(2000, 30);
  for (Index e = 0; e < std::ssize(points.values); ++e)
    points.values[e] = 2.1e-140 * (Random(0).uniform(e) - 0.5);
  const KMeansResult fit = kmeans(MPI_COMM_WORLD, share(points), {.n_clusters = 300});
  BOOST_CHECK(gathered(fit.labels) == plain_nearest(points, fit.centers));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace rowflock::test
