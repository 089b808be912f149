// Rows that come from a source give the bits that they give in memory.

#include <cstring>

#include "k_means/job.hpp"
#include "points/views.hpp"
#include "storage/file_bytes.hpp"
#include "support.hpp"

namespace rowflock::test {
namespace {

/// This rank's rows, in a scratch file.
DensePointer spooled(PointsView rows) {
  DenseWriter writer({rows.rows, rows.dim, element_of(rows)}, make_scratch_file());
  borrow_rows(rows)->read(0, rows.rows, writer.next(rows.rows));
  return std::move(writer).source();
}

/// Throws from its `healthy`th read on.
class Failing final : public DenseSource {
 public:
  Failing(PointsView rows, Index healthy)
      : DenseSource(rows.rows, rows.dim, element_of(rows)),
        rows_(borrow_rows(rows)),
        healthy_(healthy) {}

  void read(Index first, Index count, std::byte* out) const override {
    if (--healthy_ < 0) throw InputError("the disk is gone");
    rows_->read(first, count, out);
  }

 private:
  DensePointer rows_;
  mutable Index healthy_;
};

void check_same(const KMeansResult& a, const KMeansResult& b) {
  BOOST_CHECK(a.labels == b.labels && a.centers.values == b.centers.values &&
              a.inertia == b.inertia);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(source_tests)

BOOST_AUTO_TEST_CASE(no_fit_depends_on_the_memory) {
  const Comm comm(MPI_COMM_WORLD);
  const Matrix<float> points = to_floats(blobs(17'000, 33, 12, 2));
  const DensePointer source = spooled(share(points));
  for (const KMeansOptions& options : std::vector<KMeansOptions>{
           {.n_clusters = 70, .max_iter = 3},
           {.n_clusters = 400, .metric = Metric::cosine, .max_iter = 2},
           {.n_clusters = 5, .solver = Solver::gradient_descent, .max_iter = 3},
           {.n_clusters = 5, .solver = Solver::minibatch, .metric = Metric::cosine},
           {.n_clusters = 4, .max_size = 4300, .max_iter = 2, .refine = false}}) {
    const KMeansResult held = kmeans(MPI_COMM_WORLD, share(points), options);
    // The ranks differ in what they can hold.
    const auto workspace =
        std::make_shared<Workspace>(comm.rank() % 3 == 0 ? 1e5 : 0, 0, make_scratch_file);
    const auto data =
        k_means::Dataset::of(comm, *source, options.metric, {}, k_means::Upfront::grid, workspace);
    k_means::State state;
    const k_means::Fit fit = run_to_end(k_means::fit(data, options, state));
    BOOST_CHECK(fit.labels == held.labels && fit.centers.values == held.centers.values);
  }
}

BOOST_AUTO_TEST_CASE(every_half_and_byte_widens_to_its_value) {
  const Buffer<std::uint16_t> bits = iota<std::uint16_t>(1 << 16);
  on_each_instruction_set([&] {
    const auto widened = [&](Element element) {
      RowBuffer buffer;
      return to_doubles(dense(read_rows(*borrow_rows(bits.data(), 1 << 16, 1, element),
                                        Range{0, 1 << 16}, buffer)))
          .values;
    };
    const Buffer<double> halves = widened(Element::float16);
    Index wrong = 0;
    for (const std::uint16_t b : bits) {
      const int exponent = b >> 10 & 31;
      const int fraction = b & 1023;
      const double size = exponent == 31 ? INFINITY
                                         : std::ldexp(fraction + (exponent > 0 ? 1024 : 0),
                                                      std::max(exponent, 1) - 25);
      wrong += (exponent == 31 && fraction > 0 ? std::isnan(halves[b])
                                               : halves[b] == (b >> 15 != 0 ? -size : size))
                   ? 0
                   : 1;
    }
    BOOST_CHECK_EQUAL(wrong, 0);
    BOOST_CHECK_EQUAL(widened(Element::bfloat16)[0xC020], -2.5);
    BOOST_CHECK_EQUAL(widened(Element::int16)[0xFFFE], -2);
    BOOST_CHECK_EQUAL(widened(Element::int8)[2 * 254], -2);
    BOOST_CHECK_EQUAL(widened(Element::uint8)[2 * 254], 254);
  });
}

BOOST_AUTO_TEST_CASE(bytes_give_the_fit_of_their_floats) {
  Matrix<float> points = to_floats(blobs(3000, 40, 6, 9));
  Matrix<std::int8_t> bytes(points.rows, points.cols);
  for (std::size_t e = 0; e < points.values.size(); ++e)
    points.values[e] = bytes.values[e] = static_cast<std::int8_t>(points.values[e]);
  const Range mine = share(points.rows);
  const auto source = borrow_rows(bytes.values.data() + mine.begin * bytes.cols, mine.size(),
                                  bytes.cols, Element::int8);
  for (const Metric metric : {Metric::euclidean, Metric::cosine}) {
    const KMeansOptions options{.n_clusters = 9, .metric = metric};
    const KMeansResult fit = kmeans(MPI_COMM_WORLD, *source, options);
    check_same(fit, kmeans(MPI_COMM_WORLD, share(points), options));
    check_same(fit, predict(MPI_COMM_WORLD, *source, fit.centers, metric));
  }
}

BOOST_AUTO_TEST_CASE(views_and_copies_hold_the_rows_that_they_name) {
  const Comm comm(MPI_COMM_WORLD);
  const Matrix<double> points = blobs(900, 700, 3, 1);
  const Range mine = share(points.rows);
  const Index cut = mine.size() / 3;
  const DensePointer own = joined({spooled(slice(share(points), {0, cut})),
                                   borrow_rows(slice(share(points), {cut, mine.size()}))});
  const Range wanted{50 * comm.rank(), 850};
  DenseWriter writer({wanted.size(), points.cols, Element::float64}, make_scratch_file());
  copy_rows(comm, *own, wanted, writer);
  const auto view =
      only_columns(without_rows(std::move(writer).source(), std::array<Index, 3>{0, 1, 5}),
                   std::array<Index, 3>{699, 4, 5});
  RowBuffer buffer;
  const Matrix<double> found =
      to_doubles(dense(read_rows(*view, std::array{0, 3, 2, 400}, buffer)));
  Buffer<double> expected;
  for (const Index row : {2, 6, 4, 403}) {
    for (const Index column : {699, 4, 5}) expected.push_back(points(wanted.begin + row, column));
  }
  BOOST_CHECK(found.values == expected);
}

BOOST_AUTO_TEST_CASE(a_read_that_fails_on_one_rank_fails_on_all) {
  const Matrix<float> points = to_floats(blobs(3000, 8, 5, 2));
  for (const Index healthy : {0, 1, 700, 1500}) {
    const Failing source(share(points), Comm(MPI_COMM_WORLD).is_root() ? healthy : 1'000'000'000);
    check_refused([&] { kmeans(MPI_COMM_WORLD, source, {.n_clusters = 30, .n_init = 20}); },
                  {"the disk is gone"});
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace rowflock::test
