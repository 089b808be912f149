#include <cmath>
#include <cstring>
#include <set>

#include "core/rows.hpp"
#include "kernels/kernels.hpp"
#include "support.hpp"

namespace rowflock::test {

BOOST_AUTO_TEST_SUITE(kernel_tests)

using namespace kernels;

namespace {

/// Rows and centres on a grid, with their true distances in its units.
struct Scene {
  Matrix<double> points;
  Matrix<double> centers;
  Grid grid;
  GridRows rows;
  GridRows centers_on_grid;
  Panel panel;

  Scene(Index dim, Index k, bool has_bytes)
      : points(blobs(77, dim, 5, 3, dim)),
        centers(blobs(k, dim, 5, 3, dim + 1)),
        grid(has_bytes ? Grid::of_bytes_around(points).value_or(Grid()) : Grid::around(points)),
        rows(points, grid),
        centers_on_grid(centers, grid),
        panel(centers_on_grid) {}

  double distance(Index row, Index center) const {
    return std::sqrt(plain_distance(points.row(row), centers.row(center))) * grid.scale;
  }
};

void on_each_scene(const std::function<void(const Scene&)>& work, bool also_bytes = false) {
  on_each_instruction_set([&] {
    for (const Index dim : {1, 2, 7, 32, 33, 300}) {
      for (const Index k : {1, 2, 16, 37, 130}) {
        work(Scene(dim, k, false));
        if (also_bytes && dim >= 32) work(Scene(dim, k, true));
      }
    }
  });
}

}  // namespace

BOOST_AUTO_TEST_CASE(rounding_is_bounded_and_the_same_for_any_type_block_and_instruction_set) {
  for (const Index dim : {1, 3, 16, 20, 33, 200}) {
    for (const auto& [scale, offset] :
         {std::pair(1.0, 0.0), {1.0, 1e4}, {1e-33, 0.0}, {1e33, 0.0}}) {
      const Matrix<double> drawn = blobs(150, dim, 4, 3, dim);
      Matrix<float> floats(drawn.rows, dim);
      // Some rows lie beyond the grid.
      for (Index e = 0; e < drawn.rows * dim; ++e)
        floats.values[e] =
            static_cast<float>(scale * drawn.values[e] * (e / dim > 140 ? 9 : 1) + offset);
      const Matrix<double> points = to_doubles(floats);
      const Matrix<double> sample = to_doubles(slice(points, {0, 100}));
      for (const Grid& grid :
           {Grid::around(sample), Grid::of_bytes_around(sample).value_or(Grid::around(sample))}) {
        const GridRows whole(points, grid);
        for (Index i = 0; i < points.rows; ++i) {
          const auto* bytes = reinterpret_cast<const std::uint8_t*>(whole.row(i));
          double error = 0;
          for (Index j = 0; j < dim; ++j) {
            const double coordinate =
                grid.has_bytes ? bytes[j] - byte_offset
                               : static_cast<std::int16_t>(bytes[2 * j] | bytes[2 * j + 1] << 8);
            error += std::pow((points(i, j) - grid.origin[j]) * grid.scale - coordinate, 2);
          }
          if (whole.clipped[i] == 0) BOOST_CHECK_LE(std::sqrt(error), whole.rounding);
        }
        on_each_instruction_set([&] {
          GridRows pieces(points.rows, grid);
          for (const Range rows : {Range{149, 150}, {40, 149}, {0, 40}})
            pieces.put(slice(floats, rows), grid, rows.begin);
          BOOST_CHECK(pieces.coordinates == whole.coordinates &&
                      pieces.half_norms == whole.half_norms && pieces.clipped == whole.clipped);
        });
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(screens_bound_the_true_distances) {
  on_each_scene([](const Scene& scene) {
    const Buffer<Local> list = Random(1).permutation(scene.points.rows);
    Screening nearest(scene.points.rows);
    active().screen_nearest(scene.rows, list, scene.panel, {0, scene.panel.count}, nearest);
    Buffer<Label> labels(list.size());
    for (std::size_t i = 0; i < list.size(); ++i) labels[list[i]] = nearest.slot[i];
    Screening own(scene.points.rows);
    active().screen_own(scene.rows, list, scene.centers_on_grid, labels.data(), own);

    for (std::size_t i = 0; i < list.size(); ++i) {
      const double distance = scene.distance(list[i], nearest.slot[i]);
      const bool clipped = scene.centers_on_grid.clipped[nearest.slot[i]] != 0;
      for (const Screening* bounds : {&nearest, &own}) {
        BOOST_CHECK_LE(bounds->lower[i], distance);
        BOOST_CHECK(clipped || distance <= bounds->upper[i]);
        BOOST_CHECK_LT(bounds->upper[i] - bounds->lower[i], Grid::radius / 500);
      }
      for (Index c = 0; c < scene.centers.rows; ++c) {
        BOOST_CHECK(c == nearest.slot[i] || nearest.rest[i] <= scene.distance(list[i], c));
      }
      BOOST_CHECK_LE(nearest.lower[i], nearest.rest[i]);
    }
  });
}

BOOST_AUTO_TEST_CASE(screen_within_misses_no_pair_and_adds_only_close_calls) {
  on_each_scene(
      [](const Scene& scene) {
        const float margin = slack(scene.rows.rounding, scene.panel.rounding);
        std::vector<std::int32_t> limits(scene.points.rows);
        for (Index i = 0; i < scene.points.rows; ++i)
          limits[i] = half_square_limit(scene.distance(i, 0), margin);
        std::vector<Hit> hits;
        active().screen_within(scene.rows, iota(scene.points.rows), limits.data(), scene.panel,
                               {0, scene.panel.count}, nullptr, hits);
        std::set<std::pair<Index, Index>> found;
        for (const Hit& hit : hits) found.emplace(hit.match.row, hit.match.other);
        for (Index i = 0; i < scene.points.rows; ++i) {
          for (Index c = 0; c < scene.centers.rows; ++c) {
            const double excess = scene.distance(i, c) - scene.distance(i, 0);
            if (excess <= 0) BOOST_CHECK(found.contains({i, c}));
            if (excess > 3 * margin + 1 && scene.distance(i, 0) > 100 &&
                scene.centers_on_grid.clipped[c] == 0)
              BOOST_CHECK(!found.contains({i, c}));
          }
        }
      },
      true);
}

BOOST_AUTO_TEST_CASE(all_screens_give_the_plain_integer_distances) {
  on_each_scene(
      [](const Scene& scene) {
        const auto plain = [&](Match match) {
          const auto sum = [&](auto coordinate) {
            std::vector<decltype(coordinate)> x(scene.rows.words * sizeof(Word) /
                                                sizeof(coordinate));
            auto c = x;
            std::memcpy(x.data(), scene.rows.row(match.row), scene.rows.words * sizeof(Word));
            std::memcpy(c.data(), scene.centers_on_grid.row(match.other),
                        scene.rows.words * sizeof(Word));
            double square = 0;
            for (std::size_t j = 0; j < x.size(); ++j) square += std::pow(x[j] - c[j], 2);
            return square / 2;
          };
          return scene.grid.has_bytes ? sum(std::uint8_t{}) : sum(std::int16_t{});
        };
        std::vector<Hit> hits;
        active().screen_near(scene.rows, iota(scene.points.rows), {1, INFINITY, scene.panel.count},
                             scene.panel, hits);
        BOOST_CHECK_EQUAL(std::ssize(hits), scene.points.rows * scene.centers.rows);
        std::vector<Match> matches(hits.size());
        std::ranges::transform(hits, matches.begin(), &Hit::match);
        std::vector<std::int32_t> one_by_one(hits.size() + block);
        active().screen_matches(scene.rows, scene.centers_on_grid, matches, one_by_one.data());
        double worst = 0;
        for (std::size_t i = 0; i < hits.size(); ++i)
          worst = std::max({worst, std::abs(hits[i].half_square - plain(matches[i])),
                            std::abs(one_by_one[i] - plain(matches[i]))});
        BOOST_CHECK_LE(worst, 1);
      },
      true);
}

BOOST_AUTO_TEST_CASE(exact_distances_have_the_same_bits_everywhere) {
  for (const Index dim : {1, 3, 8, 13, 300}) {
    const Matrix<double> points = blobs(50, dim, 3, 10);
    std::vector<double> first;
    on_each_instruction_set([&] {
      std::vector<double> squares(points.rows);
      active().distances_to_point(points, points.row(0).data(), squares.data());
      if (first.empty()) first = squares;
      BOOST_CHECK(squares == first);
      CHECK_CLOSE(squares[49], plain_distance(points.row(49), points.row(0)), 1e-11);
    });
  }
}

BOOST_AUTO_TEST_CASE(a_table_of_distances_has_the_bits_of_single_ones) {
  for (const Index dim : {1, 7, 8, 13, 300}) {
    const Matrix<double> points = blobs(19, dim, 3, 10);
    Matrix<double> blocks(2, table_block * dim);
    for (Index c = 0; c < 2 * table_block; ++c) {
      for (Index j = 0; j < dim; ++j)
        blocks(c / table_block, j * table_block + c % table_block) = points(c, j);
    }
    on_each_instruction_set([&] {
      Matrix<double> table(points.rows, 2 * table_block);
      active().distance_table(points, blocks, table.values.data());
      for (Index i = 0; i < table.rows; ++i) {
        for (Index c = 0; c < table.cols; ++c)
          BOOST_CHECK_EQUAL(table(i, c), exact_distance(points.row(i), points.row(c)));
      }
    });
  }
}

BOOST_AUTO_TEST_CASE(digits_span_the_values) {
  on_each_instruction_set([] {
    const DynamicRange range = active().dynamic_range(to_floats(matrix(1, {0, 3, -40.125, 64, 7})));
    BOOST_CHECK_EQUAL(range.largest, 64);
    BOOST_CHECK_EQUAL(range.finest, 0.125);
    BOOST_CHECK(std::isinf(active().dynamic_range(matrix(1, {1, std::nan(""), 2})).largest));
  });
}

BOOST_AUTO_TEST_CASE(offsets_of_a_huge_input_do_not_overflow) {
  const Index rows = 12'500'000;
  const Partition layout = Partition::even(rows * 256 * 8, 7);
  BOOST_CHECK_EQUAL(layout.of(6).end, 25'600'000'000);
  BOOST_CHECK_EQUAL(layout.owner(25'599'999'999), 6);
  BOOST_CHECK_EQUAL(even_share(Index{1} << 62, 1023, 1024).size(), Index{1} << 52);
  check_refused([&] { narrow<int>(rows * 256, "the count"); }, {"3200000000"});

  // The last rows lie beyond 2³¹ values. Pages that are never touched take no memory.
  Matrix<float> huge(rows, 256);
  std::ranges::fill(huge.row(rows - 1), 2.0F);
  const Matrix<double> center(1, 256, 0.0);
  const std::vector<Match> last{{static_cast<Local>(rows - 1), 0}};
  double square = 0;
  active().distances(huge, center, last, &square);
  BOOST_CHECK_EQUAL(square, 1024);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace rowflock::test
