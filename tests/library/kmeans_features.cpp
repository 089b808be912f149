#include <cmath>

#include "k_means/assignment/transport.hpp"
#include "k_means/solvers/relaxed_loss.hpp"
#include "support.hpp"

namespace rowflock::test {

BOOST_AUTO_TEST_SUITE(kmeans_features)

namespace {

SparsePoints sparse_share(const Matrix<double>& points) {
  const Graph rows = share_of_graph(points);
  return {rows.offsets, {rows.neighbors.begin(), rows.neighbors.end()}, rows.weights, points.cols};
}

/// About `per_row` entries a row, half of them in columns that the row's topic favours.
Matrix<double> documents(Index n, Index dim, Index per_row) {
  Matrix<double> points(n, dim, 0.0);
  for (Index e = 0; e < n * per_row; ++e) {
    const Index row = e / per_row;
    const Index column =
        e % 2 == 0 ? Random(0).below(e, dim) : row % 4 * 10 + Random(0).below(e, 10);
    points(row, column) = 0.1 + Random(1).uniform(e);
  }
  return points;
}

}  // namespace

BOOST_AUTO_TEST_CASE(gradients_match_finite_differences) {
  const Comm comm(MPI_COMM_WORLD);
  const Matrix<double> points = blobs(12, 3, 2, 2);
  const std::vector<double> weights{1, 2, 3, 1, 0.5, 1, 1, 2, 1, 1, 4, 1};
  const auto data = k_means::Dataset::of(comm, share(points), Metric::euclidean, share_of(weights));
  const Matrix<double> first_centers = blobs(3, 3, 1, 1, 4);
  Matrix<double> centers = blobs(3, 3, 1, 1, 5);
  // Rows have one, two or three entries.
  k_means::Memberships whole{{12, 3, -1}, {12, 3, 0}};
  std::vector<double> squares(12);
  for (Index i = 0; i < 12; ++i) {
    for (Index j = 0; j <= i % 3; ++j) {
      whole.clusters(i, j) = static_cast<Label>((i / 3 + j) % 3);
      whole.shares(i, j) = i % 3 == 0 ? 1 : (1 + Random(2).below(3 * i + j, 15)) / 16.0F;
    }
    squares[i] = plain_distance(points.row(i), first_centers.row(whole.clusters(i, 0)));
  }
  const auto plain_loss = [&] {
    double loss = 0;
    for (Index e = 0; e < 36; ++e) {
      if (const Label c = whole.clusters.values[e]; c >= 0)
        loss += weights[e / 3] * whole.shares.values[e] *
                plain_distance(points.row(e / 3), centers.row(c));
    }
    return loss;
  };
  const auto slope = [&](auto& variable) {
    const auto start = variable;
    variable = start + 0x1p-10F;
    const double above = plain_loss();
    variable = start - 0x1p-10F;
    const double below = plain_loss();
    variable = start;
    return (above - below) / 0x1p-9;
  };

  Buffer<Local> rows = iota(share(12).size());
  for (Local& row : rows) row += static_cast<Local>(share(12).begin);
  k_means::Memberships z{take_rows(whole.clusters, rows), take_rows(whole.shares, rows)};
  k_means::RelaxedLoss loss(data, z, first_centers, share_of(squares));
  std::erase_if(rows, [](Local row) { return row % 3 == 0; });
  std::size_t seen = 0;
  const double value = loss.step(
      centers,
      [&](std::span<const double> gradient, std::span<float> /*shares*/) {
        const Local row = rows.at(seen++);
        for (Index j = 0; j < std::ssize(gradient); ++j)
          CHECK_CLOSE(weights[row] * gradient[j], slope(whole.shares(row, j)), 1e-6);
      },
      [&](Label c, std::span<const double> gradient, double /*mass*/,
          std::span<double> /*center*/) {
        ++seen;
        for (Index j = 0; j < 3; ++j) CHECK_CLOSE(gradient[j], slope(centers(c, j)), 1e-6);
      });
  BOOST_CHECK_EQUAL(seen, rows.size() + 3);
  CHECK_CLOSE(value, plain_loss(), 1e-9);
}

BOOST_AUTO_TEST_CASE(gradient_descent_ignores_scale_and_stays_on_the_simplex) {
  Matrix<double> points = blobs(600, 2, 6, 15, 1);
  const KMeansOptions options{.n_clusters = 6, .solver = Solver::gradient_descent};
  const KMeansResult fit = kmeans(MPI_COMM_WORLD, share(points), options);
  BOOST_CHECK_LT(fit.inertia, 1.01 * kmeans(MPI_COMM_SELF, points, {.n_clusters = 6}).inertia);
  BOOST_CHECK_GT(fit.loss_curve.front(), 2 * fit.loss_curve.back());
  for (Index row = 0; row < fit.memberships.rows; ++row) {
    const auto z = fit.memberships.row(row);
    CHECK_CLOSE(std::accumulate(z.begin(), z.end(), 0.0), 1, 1e-3);
    BOOST_CHECK_GE(std::ranges::min(z), 0);
  }
  for (double& value : points.values) value *= 1e-9;
  BOOST_CHECK(kmeans(MPI_COMM_WORLD, share(points), options).labels == fit.labels);
}

BOOST_AUTO_TEST_CASE(gradient_descent_settles_on_the_sphere) {
  const SparsePoints points = sparse_share(documents(300, 400, 12));
  const KMeansResult fit =
      kmeans(MPI_COMM_WORLD, points,
             {.n_clusters = 4, .solver = Solver::gradient_descent, .metric = Metric::cosine});
  BOOST_CHECK(fit.converged);
  BOOST_CHECK_LT(
      fit.inertia,
      1.01 * kmeans(MPI_COMM_WORLD, points, {.n_clusters = 4, .metric = Metric::cosine}).inertia);
}

BOOST_AUTO_TEST_CASE(every_feature_gives_the_same_bits_on_any_ranks) {
  const Matrix<double> points = blobs(5000, 10, 5, 1.5);
  std::vector<double> weights(points.rows);
  for (Index i = 0; i < points.rows; ++i) weights[i] = i % 5 == 0 ? 0 : Random(0).uniform(i);
  for (KMeansOptions options : std::vector<KMeansOptions>{
           {.solver = Solver::gradient_descent, .weights = weights, .max_iter = 30},
           {.solver = Solver::minibatch, .metric = Metric::cosine},
           {.solver = Solver::minibatch, .weights = weights},
           {.metric = Metric::cosine, .weights = weights},
           {.min_size = 600, .max_size = 640, .max_iter = 8}}) {
    const KMeansResult alone = kmeans(MPI_COMM_SELF, points, options);
    if (!options.weights.empty()) options.weights = share_of(weights);
    use_instruction_set(instruction_sets().back());
    const KMeansResult together = kmeans(MPI_COMM_WORLD, share(points), options);
    use_instruction_set(instruction_sets().front());
    BOOST_CHECK(gathered(together.labels) == alone.labels);
    BOOST_CHECK(together.centers.values == alone.centers.values);
    if (options.min_size) continue;
    BOOST_CHECK(predict(MPI_COMM_WORLD, share(points), together.centers, options.metric).labels ==
                together.labels);
  }
}

BOOST_AUTO_TEST_CASE(minibatch_comes_close_to_the_optimum) {
  const Matrix<double> points = blobs(30000, 4, 12, 8);
  const KMeansResult fit =
      kmeans(MPI_COMM_WORLD, share(points), {.n_clusters = 12, .solver = Solver::minibatch});
  BOOST_CHECK_LT(fit.inertia, 1.02 * 30000 * 4);
  BOOST_CHECK(gathered(fit.labels) == plain_nearest(points, fit.centers));
}

BOOST_AUTO_TEST_CASE(minibatch_without_refinement_finds_clusters_that_touch) {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    const Matrix<double> points = blobs(10'000, 16, 10, 1, seed);
    const KMeansResult fit =
        kmeans(MPI_COMM_WORLD, share(points),
               {.n_clusters = 10, .solver = Solver::minibatch, .refine = false, .seed = seed});
    BOOST_CHECK_LT(fit.inertia, 1.01 * 10'000 * 16);
  }
}

BOOST_AUTO_TEST_CASE(constant_columns_change_no_label) {
  const Matrix<double> points = blobs(400, 2, 2, 4);
  const KMeansOptions options{.n_clusters = 9, .tol = 1e-2};
  Matrix<double> wider(points.rows, 6, 0.5);
  for (Index i = 0; i < points.rows; ++i) std::ranges::copy(points.row(i), &wider(i, 0));
  BOOST_CHECK(kmeans(MPI_COMM_WORLD, share(wider), options).labels ==
              kmeans(MPI_COMM_WORLD, share(points), options).labels);
}

BOOST_AUTO_TEST_CASE(integer_weights_equal_repeated_rows) {
  const Matrix<float> points = to_floats(blobs(400, 3, 4, 2));
  std::vector<double> weights;
  std::vector<Local> copies;
  for (Local row = 0; row < 400; ++row)
    copies.insert(copies.end(), weights.emplace_back(row % 4), row);
  KMeansOptions options{.n_clusters = 6, .initial_centers = blobs(6, 3, 4, 2), .refine = false};
  const KMeansResult repeated = kmeans(MPI_COMM_WORLD, share(take_rows(points, copies)), options);
  options.weights = share_of(weights);
  const KMeansResult weighted = kmeans(MPI_COMM_WORLD, share(points), options);
  for (Index i = 0; i < 18; ++i)
    CHECK_CLOSE(weighted.centers.values[i], repeated.centers.values[i], 1e-13);
  CHECK_CLOSE(weighted.inertia, repeated.inertia, 1e-10);
}

BOOST_AUTO_TEST_CASE(weights_steer_the_seeding) {
  const Matrix<double> points = matrix(1, {1, 5, 100});
  const auto fit = [&](const std::vector<double>& weights, std::uint64_t seed, int max_iter) {
    return kmeans(
        MPI_COMM_WORLD, share(points),
        {.n_clusters = 2, .weights = share_of(weights), .max_iter = max_iter, .seed = seed});
  };
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    for (const KMeansResult& result : {fit({1e8, 1e8, 1e-8}, seed, 300), fit({1, 1, 0}, seed, 0)}) {
      CHECK_CLOSE(std::ranges::min(result.centers.values), 1, 1e-9);
      CHECK_CLOSE(std::ranges::max(result.centers.values), 5, 1e-9);
    }
  }
  check_refused([&] { fit({1, 1, -1}, 0, 1); }, {"row 2", "negative"});
  check_refused([&] { fit({1, 0, 0}, 0, 1); }, {"only 1 distinct point with weight"});
}

BOOST_AUTO_TEST_CASE(cosine_clusters_directions) {
  Matrix<double> points = blobs(300, 5, 3, 30);
  for (Index i = 0; i < 1500; ++i) points.values[i] *= std::pow(10, i / 5 % 7);
  const KMeansOptions options{.n_clusters = 3, .metric = Metric::cosine};
  const KMeansResult fit = kmeans(MPI_COMM_WORLD, share(points), options);
  const Buffer<Label> labels = gathered(fit.labels);
  for (Index i = 0; i < 300; ++i) BOOST_CHECK_EQUAL(labels[i], labels[i % 3]);
  CHECK_CLOSE(plain_distance(fit.centers.row(1), std::vector(5, 0.0)), 1, 1e-10);
  std::ranges::fill(points.row(299), 0.0);
  check_refused([&] { kmeans(MPI_COMM_WORLD, sparse_share(points), options); },
                {"row 299", "zero"});
}

BOOST_AUTO_TEST_CASE(sparse_and_dense_forms_give_the_same_labels) {
  for (const auto& [n, dim] : {std::pair(3000, 60), {300, 5000}}) {
    const Matrix<double> points = documents(n, dim, 12);
    for (const KMeansOptions& options : std::vector<KMeansOptions>{
             {.n_clusters = 19},
             {.n_clusters = 4, .metric = Metric::cosine},
             {.n_clusters = 4, .solver = Solver::gradient_descent, .max_iter = 12},
             {.n_clusters = 4, .solver = Solver::minibatch}}) {
      BOOST_CHECK(kmeans(MPI_COMM_WORLD, sparse_share(points), options).labels ==
                  kmeans(MPI_COMM_WORLD, share(points), options).labels);
    }
  }
  const Matrix<double> points = documents(200, 300, 9);
  const Matrix<double> centers = take_rows(points, iota(90));
  on_each_instruction_set([&] {
    BOOST_CHECK(gathered(predict(MPI_COMM_WORLD, sparse_share(points), centers).labels) ==
                plain_nearest(points, centers));
    const auto three = [&](DataView rows) {
      return predict(MPI_COMM_WORLD, rows, centers, Metric::euclidean, {.n_nearest = 3})
          .nearest.values;
    };
    BOOST_CHECK(three(sparse_share(points)) == three(share(points)));
  });
}

BOOST_AUTO_TEST_CASE(transport_finds_the_cheapest_assignment_within_bounds) {
  for (Index trial = 0; trial < 60; ++trial) {
    const Random random(trial);
    const k_means::SizeBounds bounds{random.below(-1, 3), 3 + random.below(-2, 3)};
    Matrix<double> costs(8, 3);
    std::vector<double> prices{0, random.normal(50), random.normal(51)};
    std::vector<Label> labels(8, 0);
    std::vector<Index> sizes(3, 0);
    for (Index i = 0; i < 24; ++i) costs.values[i] = random.below(i, 6) * (1 + i % 3);
    for (Index i = 0; i < 8; ++i) {
      labels[i] = std::ranges::min(iota(3), {}, [&](Label c) { return costs(i, c) + prices[c]; });
      ++sizes[labels[i]];
    }
    Matrix<Label> clusters(8, 3);
    for (Index e = 0; e < 24; ++e) clusters.values[e] = static_cast<Label>(e % 3);
    k_means::transport({clusters, costs},
                       trial % 2 == 0 ? Matrix<double>(3, 3, INFINITY) : Matrix<double>(), labels,
                       sizes, prices, bounds);

    const auto cost_of = [&](const std::vector<Label>& places) {
      double total = 0;
      for (Index i = 0; i < 8; ++i) total += costs(i, places[i]);
      for (Label c = 0; c < 3; ++c) total += 1e6 * bounds.violation(std::ranges::count(places, c));
      return total;
    };
    double cheapest = 1e6 - 1;
    for (Index code = 0; code < 6561; ++code) {
      std::vector<Label> places;
      for (Index rest = code; places.size() < 8; rest /= 3)
        places.push_back(static_cast<Label>(rest % 3));
      cheapest = std::min(cheapest, cost_of(places));
    }
    BOOST_CHECK_EQUAL(cost_of(labels), cheapest);
  }
}

BOOST_AUTO_TEST_CASE(size_bounds_hold_exactly) {
  for (Index trial = 0; trial < 8; ++trial) {
    Matrix<double> points = blobs(700, 2, 3, 6, trial);
    for (double& value : points.values)
      value = trial % 2 == 0 ? value * value : std::round(value / 2);
    const Index least = trial < 6 ? 100 - 10 * (trial / 2) : 0;
    const Index most = trial % 4 < 2 ? 100 + trial : 700;
    const KMeansResult fit = kmeans(MPI_COMM_WORLD, share(points),
                                    {.n_clusters = 7,
                                     .min_size = least,
                                     .max_size = most,
                                     .max_iter = 10,
                                     .refine = trial < 2});
    const Buffer<Label> labels = gathered(fit.labels);
    for (Label c = 0; c < 7; ++c) {
      BOOST_CHECK_EQUAL(fit.sizes[c], std::ranges::count(labels, c));
      BOOST_CHECK(least <= fit.sizes[c] && fit.sizes[c] <= most);
    }
  }
  const Matrix<double> points = blobs(20, 2, 3, 6);
  const auto fit = [&](const KMeansOptions& options) {
    kmeans(MPI_COMM_WORLD, share(points), options);
  };
  check_refused([&] { fit({.min_size = 3}); }, {"`min_size` 3 is impossible"});
  check_refused([&] { fit({.max_size = 2}); }, {"`max_size` 2 is impossible"});
  check_refused([&] { fit({.solver = Solver::minibatch, .max_size = 9}); }, {"`solver = als`"});
}

BOOST_AUTO_TEST_CASE(scores_equal_their_definitions) {
  const std::vector<Index> labels{7, 7, -2, -2, 9};
  const Agreement agreement =
      compare_labels(MPI_COMM_WORLD, share_of(labels), share_of(std::vector<Index>{0, 0, 0, 1, 1}));
  CHECK_CLOSE(agreement.ari, (1 - 0.8) / (3 - 0.8), 1e-10);
  const double ours = -0.8 * std::log(0.4) - 0.2 * std::log(0.2);
  const double theirs = -0.6 * std::log(0.6) - 0.4 * std::log(0.4);
  const double joint = -0.4 * std::log(0.4) - 0.6 * std::log(0.2);
  CHECK_CLOSE(agreement.nmi, 2 * (ours + theirs - joint) / (ours + theirs), 1e-10);

  const PointScores points =
      score_points(MPI_COMM_WORLD, share(matrix(1, {0, 2, 10, 14, 40})), share_of(labels));
  CHECK_CLOSE(points.inertia, 10, 1e-10);
  CHECK_CLOSE(points.silhouette, (10. / 12 + 8. / 10 + 5. / 9 + 9. / 13) / 5, 1e-10);
  CHECK_CLOSE(points.davies_bouldin, (3. / 11 + 3. / 11 + 2. / 28) / 3, 1e-10);

  const Graph path = share_of_graph(undirected(5, {{0, 1, 3}, {1, 2, 1}, {2, 3, 4}, {3, 4, 2}}));
  const GraphScores graph = score_graph(MPI_COMM_WORLD, path, share_of(labels));
  BOOST_CHECK_EQUAL(graph.cut_weight, 3);
  CHECK_CLOSE(graph.normalized_cut, 1. / 7 + 3. / 11 + 1, 1e-10);
  CHECK_CLOSE(graph.modularity, 0.7 - (49 + 121 + 4) / 400., 1e-10);
}

BOOST_AUTO_TEST_CASE(the_silhouette_of_large_and_small_clusters_equals_its_definition) {
  const Matrix<double> all = blobs(500, 9, 4, 3);
  for (const Index k : {2, 12, 300}) {
    std::vector<Index> labels;
    for (Index i = 0; i < all.rows; ++i)
      labels.push_back(
          static_cast<Index>(static_cast<double>(k) * std::pow(Random(k).uniform(i), 4)));
    double sum = 0;
    for (Index i = 0; i < all.rows; ++i) {
      std::vector<double> totals(k, 0.0);
      for (Index j = 0; j < all.rows; ++j)
        totals[labels[j]] += std::sqrt(plain_distance(all.row(i), all.row(j)));
      double within = NAN;
      double apart = INFINITY;
      for (Index c = 0; c < k; ++c) {
        const auto others =
            static_cast<double>(std::ranges::count(labels, c) - (c == labels[i] ? 1 : 0));
        if (others > 0 && c == labels[i]) within = totals[c] / others;
        if (others > 0 && c != labels[i]) apart = std::min(apart, totals[c] / others);
      }
      if (!std::isnan(within)) sum += (apart - within) / std::max(apart, within);
    }
    const double found = score_points(MPI_COMM_WORLD, share(all), share_of(labels)).silhouette;
    CHECK_CLOSE(found, sum / 500, 1e-10);
    BOOST_CHECK_EQUAL(found, score_points(MPI_COMM_SELF, all, labels).silhouette);
  }
}

BOOST_AUTO_TEST_CASE(far_rows_do_not_set_the_temperatures_of_gradient_descent) {
  for (Index seed = 0; seed < 4; ++seed) {
    Matrix<double> all = blobs(540, 5, 5, 4, seed);
    std::fill(&all(500, 0), &all(539, 4) + 1, -9999.0);
    const double best = kmeans(MPI_COMM_WORLD, share(all), {.n_clusters = 6}).inertia;
    const auto fit =
        kmeans(MPI_COMM_WORLD, share(all), {.n_clusters = 6, .solver = Solver::gradient_descent});
    BOOST_CHECK_LT(fit.inertia, 1.02 * best);
  }
}

BOOST_AUTO_TEST_CASE(cosine_prediction_ignores_the_length_of_centres) {
  const Matrix<double> points = matrix(2, {3, 1, 1, 3, 5, 0});
  const auto fit = predict(MPI_COMM_WORLD, share(points), matrix(2, {50, 0, 0, 1}), Metric::cosine);
  BOOST_CHECK((gathered(fit.labels) == Buffer<Label>{0, 1, 0}));
  CHECK_CLOSE(fit.inertia, 2 * (2 - 6 / std::sqrt(10.0)), 1e-9);
  check_refused(
      [&] { predict(MPI_COMM_WORLD, share(points), matrix(2, {1, 0, 0, 0}), Metric::cosine); },
      {"centre 1", "zero"});
}

BOOST_AUTO_TEST_CASE(refinement_reaches_the_optimum_where_lloyd_is_stuck) {
  // Twelve tight pairs on a line. The start has two centres in one pair, and one for the last two.
  Matrix<double> points(24, 2, 0.0);
  for (Index i = 0; i < 24; ++i)
    points(i, 0) = 100 * std::floor(ratio(i, 2)) + static_cast<double>(i % 2);
  KMeansOptions options{
      .n_clusters = 12,
      .initial_centers = take_rows(points, Buffer<Local>{0, 1, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20}),
      .refine = false};
  BOOST_CHECK_EQUAL(kmeans(MPI_COMM_WORLD, share(points), options).inertia, 11 * 0.5 + 4 * 50 * 50);
  options.refine = true;
  const KMeansResult refined = kmeans(MPI_COMM_WORLD, share(points), options);
  BOOST_CHECK_EQUAL(refined.inertia, 12 * 0.5);
  std::vector<double> places;
  for (Index c = 0; c < 12; ++c) places.push_back(refined.centers(c, 0));
  std::ranges::sort(places);
  for (Index c = 0; c < 12; ++c) BOOST_CHECK_EQUAL(places[c], 100.0 * c + 0.5);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace rowflock::test
