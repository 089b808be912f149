#include <cmath>

#include "k_means/rows/dense_rows.hpp"
#include "support.hpp"

namespace rowflock::test {

BOOST_AUTO_TEST_SUITE(kmeans_tests)

namespace {

/// Data that strain the screen in different ways.
Matrix<double> awkward_points(Index kind, Index n, Index dim, std::uint64_t seed) {
  Matrix<double> points = blobs(n, dim, 9, 2, seed);
  for (Index i = 0; i < n; ++i) {
    for (double& value : points.row(i)) {
      if (kind == 1) value = std::round(value / 2);        // ties and duplicates
      if (kind == 2) value = std::exp(2 * value);          // a heavy tail
      if (kind == 3) value += i % 2 == 0 ? 1e7 : -1e7;     // structure far below the grid
      if (kind == 4) value *= i % 97 == 0 ? 1e60 : 1e-30;  // rows beyond float range
    }
  }
  return points;
}

Matrix<double> first_rows(const Matrix<double>& points, Index k) {
  return take_rows(points, iota(k));
}

/// Textbook Lloyd. Returns false if a cluster empties.
bool plain_lloyd(const Matrix<double>& points, Matrix<double>& centers, int iterations) {
  for (int iteration = 0; iteration <= iterations; ++iteration) {
    const Buffer<Label> labels = plain_nearest(points, centers);
    Matrix<long double> sums(centers.rows, centers.cols, 0);
    std::vector<Index> sizes(centers.rows, 0);
    for (Index i = 0; i < points.rows; ++i) {
      ++sizes[labels[i]];
      for (Index j = 0; j < points.cols; ++j) sums(labels[i], j) += points(i, j);
    }
    if (std::ranges::min(sizes) == 0) return false;
    for (Index i = 0; iteration < iterations && i < std::ssize(sums.values); ++i) {
      centers.values[i] = static_cast<double>(sums.values[i] / sizes[i / points.cols]);
    }
  }
  return true;
}

}  // namespace

BOOST_AUTO_TEST_CASE(pruned_assignment_equals_brute_force_as_centres_wander) {
  const Comm comm(MPI_COMM_WORLD);
  const std::vector<std::string> sets = instruction_sets();
  for (Index trial = 0; trial < 40; ++trial) {
    use_instruction_set(sets[trial / 5 % sets.size()]);
    const Random random(trial);
    const Index dim = std::array{1, 2, 5, 13, 40, 130}[random.below(0, 6)];
    const Index k = 1 + random.below(1, dim > 5 ? 150 : 600);
    const Matrix<double> points = awkward_points(trial % 5, 1200, dim, trial);
    Matrix<double> centers = first_rows(points, k);
    const k_means::DenseRows rows(comm, share(points), Metric::euclidean, k_means::Upfront::grid);
    const auto assigner = rows.assigner(comm, centers);
    Buffer<Label> followed(rows.size(), -1);
    for (Index step = 0; step < 5; ++step) {
      assigner->reassign(centers, [&](std::span<const k_means::Move> moves) {
        for (const auto& move : moves)
          BOOST_CHECK_EQUAL(std::exchange(followed[move.row], move.to), move.from);
      });
      BOOST_CHECK(std::ranges::equal(followed, assigner->labels()));
      BOOST_CHECK_MESSAGE(followed == plain_nearest(to_doubles(share(points)), centers),
                          "trial " << trial << ", step " << step);
      // Whole steps keep ties exact where the data are integers.
      const double stride = trial % 5 == 1 ? 1 : 0.02 * std::abs(points(1, 0) - points(3, 0));
      for (Index c = step; c < k; c += 7) centers(c, step % dim) += stride;
    }
  }
  use_instruction_set(sets.front());
}

BOOST_AUTO_TEST_CASE(on_a_line_ties_and_far_rows_go_to_the_lowest_centre) {
  for (Index seed = 0; seed < 40; ++seed) {
    const Random random(seed);
    // Halves of few integers tie often, and from 1e19 all near centres look alike.
    const auto draw = [&](Index count, Index stream) {
      Matrix<double> values(count, 1);
      for (Index i = 0; i < count; ++i) {
        const double scale = std::array{
            0.5, 0.5, 0.5, 1e-17, 1e-170, 1e19}[random.stream(stream).below(-1 - i, 3 + seed % 4)];
        values(i, 0) = scale * static_cast<double>(random.stream(stream).below(i, 21) - 10);
      }
      return values;
    };
    const Matrix<double> points = draw(300, 0);
    const Matrix<double> centers = draw(1 + seed / 2, 1);
    BOOST_CHECK(gathered(predict(MPI_COMM_WORLD, share(points), centers).labels) ==
                plain_nearest(points, centers));
  }
}

BOOST_AUTO_TEST_CASE(iterations_equal_plain_lloyd) {
  int compared = 0;
  for (const auto& [dim, k] : {std::pair(1, 7), {3, 40}, {13, 37}, {70, 100}}) {
    for (const Index kind : {0, 2}) {
      const Matrix<float> narrow = to_floats(awkward_points(kind, 2500, dim, k));
      const Matrix<double> points = to_doubles(narrow);
      Matrix<double> centers = first_rows(points, k);
      const KMeansResult fit = kmeans(
          MPI_COMM_WORLD, share(narrow),
          {.n_clusters = k, .initial_centers = centers, .max_iter = 12, .tol = 0, .refine = false});
      if (!plain_lloyd(points, centers, 12)) continue;
      ++compared;
      BOOST_CHECK(gathered(fit.labels) == plain_nearest(points, centers));
      for (std::size_t i = 0; i < centers.values.size(); ++i) {
        CHECK_CLOSE(fit.centers.values[i], centers.values[i], 1e-10);
      }
    }
  }
  BOOST_CHECK_GE(compared, 6);
}

BOOST_AUTO_TEST_CASE(results_have_the_same_bits_on_any_ranks_and_instruction_set) {
  const auto check_same = [](const auto& points, const KMeansOptions& options) {
    const KMeansResult alone = kmeans(MPI_COMM_SELF, points, options);
    on_each_instruction_set([&] {
      const KMeansResult together = kmeans(MPI_COMM_WORLD, share(points), options);
      BOOST_CHECK(gathered(together.labels) == alone.labels);
      BOOST_CHECK(together.centers.values == alone.centers.values);
      BOOST_CHECK_EQUAL(together.inertia, alone.inertia);
      BOOST_CHECK_EQUAL(together.iterations, alone.iterations);
    });
  };
  check_same(blobs(1000, 100, 1, 0), {.n_clusters = 5});
  check_same(to_floats(blobs(20000, 9, 30, 2)), {.n_clusters = 37, .seed = 3});
  check_same(awkward_points(1, 3000, 3, 1),
             {.n_clusters = 20, .init = Seeding::random, .n_init = 2});
  check_same(awkward_points(2, 3000, 4, 2), {.n_clusters = 12});
}

BOOST_AUTO_TEST_CASE(defaults_find_every_blob) {
  const LabelledPoints data = make_blobs(MPI_COMM_WORLD, {30000, 8, 60, 1, 12});
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    const KMeansResult fit = kmeans(MPI_COMM_WORLD, data.points, {.n_clusters = 60, .seed = seed});
    BOOST_CHECK_GT(adjusted_rand(gathered(fit.labels), gathered(data.labels)), 0.999);
  }
}

BOOST_AUTO_TEST_CASE(seeding_finds_tiny_clusters_among_large_ones) {
  Matrix<double> points = blobs(60000, 4, 10, 3000);
  for (Index i = 0; i < 12; ++i) points(i * 10, i % 3) += 2000;  // three clusters of four rows
  const KMeansResult fit =
      kmeans(MPI_COMM_WORLD, share(points), {.n_clusters = 13, .refine = false});
  BOOST_CHECK_EQUAL(std::ranges::count(fit.sizes, 4), 3);
}

BOOST_AUTO_TEST_CASE(refinement_repairs_a_bad_start) {
  const Matrix<double> points = blobs(2000, 2, 10, 100);
  // All ten centres start in the first blob.
  KMeansOptions options{.n_clusters = 10, .initial_centers = Matrix<double>(10, 2)};
  for (Index c = 0; c < 10; ++c)
    std::ranges::copy(points.row(10 * c), &(*options.initial_centers)(c, 0));
  BOOST_CHECK_LT(kmeans(MPI_COMM_WORLD, share(points), options).inertia, 1.1 * 2000 * 2);
  options.refine = false;
  BOOST_CHECK_GT(kmeans(MPI_COMM_WORLD, share(points), options).inertia, 5 * 2000 * 2);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace rowflock::test
