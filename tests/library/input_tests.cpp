// Choosing, joining and preparing what the readers give.

#include <fmt/format.h>
#include <zlib.h>

#include "support.hpp"

namespace rowflock::test {

BOOST_AUTO_TEST_SUITE(input_tests)

using namespace std::string_literals;

namespace {

/// Stored without compression, so that the packed bytes spread over the ranks as the text does.
std::string gzipped(std::string text) {
  z_stream stream{};
  deflateInit2(&stream, 0, Z_DEFLATED, 31, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, text.size()) + 64, '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  BOOST_CHECK_EQUAL(deflate(&stream, Z_FINISH), Z_STREAM_END);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

}  // namespace

BOOST_AUTO_TEST_CASE(gzipped_text_is_dealt_out_in_order_with_true_line_numbers) {
  constexpr Index n = 150'000;
  std::string text = "\xEF\xBB\xBFx,y\r\n";
  Buffer<double> expected;
  for (Index i = 0; i < n; ++i) {
    text += fmt::format("{},0.5\r\n", i);
    expected.insert(expected.end(), {static_cast<double>(i), 0.5});
  }
  const Scratch scratch;
  const auto read = [&](const std::string& bytes) {
    return read_points(MPI_COMM_WORLD, scratch.write("t.csv.gz", bytes));
  };
  const Input input = read(gzipped(text.substr(0, 999)) + gzipped(text.substr(999) + ",\r\n\r\n"));
  BOOST_CHECK(values_of(input) == expected);
  BOOST_CHECK_GT(input.rows().rows(), 0);
  BOOST_CHECK(values_of(read(gzipped(text) + std::string(512, '\0'))) ==
              values_of(input));  // as tar pads it
  for (const std::size_t missing : {1, 8, 9}) {
    const std::string whole = gzipped("1,2\n3,4\n");
    check_refused([&] { read(whole.substr(0, whole.size() - missing)); }, {"cut short"});
  }
  check_refused([&] { read(gzipped(text + "1,x\n")); }, {"line 150002, column 2"});
  check_refused([&] { read(gzipped(text + ",\n1,2\n")); }, {"line 150002, column 1"});
  check_refused([&] { read(gzipped(std::string(text).insert(text.find("\n60000,") + 1, "1\n"))); },
                {"line 60002,"});
  check_refused([&] { read(gzipped(text).substr(0, 1'000'000)); }, {"cut short"});
  check_refused([&] { read(gzipped(text).replace(900'000, 1, " ")); }, {"t.csv.gz"});
  check_refused([&] { read(gzipped("id,x\na,1.5\nb,2\nTotal,3.5\n")); }, {"totals"});
  const Input graph =
      read_input(MPI_COMM_WORLD, scratch.write("w.graph.gz", gzipped("3 1\n3\n\n1\n")));
  BOOST_CHECK(gathered(graph.graph()).values == undirected(3, {{0, 2, 1}}).values);
}

BOOST_AUTO_TEST_CASE(columns_by_name_or_position) {
  const std::string text = "key,x,price,y,id\nk1,1,$5,2,7\nk2,3,$6,4,8\n";
  const Input named = read_table(text, {.columns = {"Y", "x"}, .id_column = "key"});
  BOOST_CHECK((values_of(named) == Buffer<double>{2, 1, 4, 3}));
  BOOST_CHECK((named.columns == std::vector{"y"s, "x"s}));
  BOOST_CHECK((ids_of(named.ids) == std::vector{"k1"s, "k2"s}));
  BOOST_CHECK(
      (values_of(read_table(text, {.columns = {"4-", "2"}})) == Buffer<double>{2, 7, 1, 4, 8, 3}));
  check_refused([&] { read_table(text, {.columns = {"z"}}); }, {"'z'", "key, x, price"});
  check_refused([&] { read_table(text, {.columns = {"0"}}); }, {"1 to 5"});
  check_refused([&] { read_table(text, {.columns = {"key"}}); }, {"line 2, column 1"});

  BOOST_CHECK((values_of(read_table("x,other,y\n5,1,6\n", {.like = named.choice})) ==
               Buffer<double>{6, 5}));
  BOOST_CHECK_EQUAL(
      values_of(read_table("1,0\n9,0.5\n", {.like = ColumnChoice{.names = {"0", "1"}}})).size(), 4);
  std::string late = "key,x,y\n";
  for (int i = 0; i < 250; ++i) late += "1,2,\n";
  check_refused([&] { read_table(late + "1,2,3\n", {.id_column = "key"}); },
                {"line 252, column 3"});
  const Input bare = read_table("k3,5,0,6,9\n", {.like = named.choice});
  BOOST_CHECK((values_of(bare) == Buffer<double>{6, 5}));
  BOOST_CHECK((ids_of(bare.ids) == std::vector{"k3"s}));

  const Scratch scratch;
  write_npy(MPI_COMM_WORLD, scratch.path("a.npy"),
            to_doubles(share(matrix(3, {7, .5, 2, 9, 1.5, 4}))));
  const Input array = read_points(MPI_COMM_WORLD, scratch.path("a.npy"), {.id_column = "1"});
  BOOST_CHECK((values_of(array) == Buffer<double>{.5, 2, 1.5, 4}));
  BOOST_CHECK((gathered(std::get<Buffer<Index>>(array.ids)) == Buffer<Index>{7, 9}));
  const std::string sparse = scratch.write(
      "a.mtx", "%%MatrixMarket matrix coordinate real general\n2 3 3\n1 1 4\n1 3 5\n2 2 6\n");
  BOOST_CHECK((values_of(read_points(MPI_COMM_WORLD, sparse, {.columns = {"3", "1"}})) ==
               Buffer<double>{5, 4, 0, 0}));
}

BOOST_AUTO_TEST_CASE(incomplete_rows_can_be_dropped) {
  const Input input = read_table("id,x,y\na,1,2\nb,3\nc,,4\n,,\n# note\ne,5,six\nf,NaN,1\ng,7,8\n",
                                 {.missing = Missing::drop});
  BOOST_CHECK((values_of(input) == Buffer<double>{1, 2, 7, 8}));
  BOOST_CHECK((ids_of(input.ids) == std::vector{"a"s, "b"s, "c"s, ""s, "e"s, "f"s, "g"s}));
  BOOST_CHECK_EQUAL(gathered(input.dropped).size(), 5);
  BOOST_CHECK((gathered(read_table("x,y\n,\n1.5,2\n", {.missing = Missing::drop}).dropped) ==
               Buffer<Index>{0}));
  check_refused([] { read_table("1.5,2\n3,4\n5,6,7\n", {.missing = Missing::drop}); }, {"line 3"});
  check_refused([] { read_table("1.5,2\n3,4\n5,6.7.8\n", {.missing = Missing::drop}); },
                {"'6.7.8'"});
  check_refused([] { read_table("x,y\n1,\n,2\n", {.missing = Missing::drop}); },
                {"no complete row"});
}

BOOST_AUTO_TEST_CASE(shards_of_any_sizes_and_formats_read_as_one) {
  const Scratch scratch;
  const Matrix<double> all = to_doubles(to_floats(blobs(300, 3, 2, 5)));
  for (Index seed = 0; seed < 12; ++seed) {
    const Random random(seed);
    std::vector<std::string> paths;
    for (Index first = 0, i = 0; first < all.rows; ++i) {
      const Index kind = random.below(-1 - i, 4);
      const Index count = std::min(all.rows - first,
                                   (kind == 0 ? 1 : 0) + random.below(i, seed % 2 == 0 ? 40 : 280));
      const Matrix<double> part = to_doubles(share(to_doubles(slice(all, {first, first + count}))));
      paths.push_back(
          scratch.path(fmt::format("{}{}", i, std::array{".csv", ".npy", ".npy", ".h5"}[kind])));
      if (kind == 0) write_csv(MPI_COMM_WORLD, paths.back(), part, {});
      if (kind == 1) write_npy(MPI_COMM_WORLD, paths.back(), part);
      if (kind == 2) write_npy(MPI_COMM_WORLD, paths.back(), to_floats(part));
      if (kind == 3) write_hdf5(MPI_COMM_WORLD, paths.back(), "x", part);
      first += count;
    }
    BOOST_CHECK(values_of(read_input(MPI_COMM_WORLD, paths)) == all.values);
  }

  const auto read = [&](std::string_view a, std::string_view b,
                        const std::string& extension = ".csv") {
    return read_input(
        MPI_COMM_WORLD,
        std::vector{scratch.write("a" + extension, a), scratch.write("b" + extension, b)},
        {.as = Content::points, .keep_sparse = true});
  };
  BOOST_CHECK((ids_of(read("id,x\na,1\n", "id,x\nbb,2\nc,3\nd,4\n").ids) ==
               std::vector{"a"s, "bb"s, "c"s, "d"s}));
  check_refused([&] { read("x,y\n1,2\n", "y,x\n1,2\n"); }, {"a.csv", "b.csv", "differently"});
  BOOST_CHECK(read("1.5,2\n", "0,1\n2.5,3\n").notes.at(0).find("b.csv, the first row") !=
              std::string::npos);
  check_refused([&] { read("1,2\n", "1,2,3\n"); }, {"b.csv has 3 columns"});
  check_refused([&] { read("1,2\n", "1,2\n3,4\n5,x\n"); }, {"b.csv, line 3"});
  const std::string banner = "%%MatrixMarket matrix coordinate real general\n";
  const auto sparse = std::get<SparsePoints>(
      read(banner + "1 9 1\n1 9 4\n", banner + "5 9 2\n1 2 5\n5 1 6\n", ".mtx").data);
  BOOST_CHECK((gathered(row_lengths(sparse.offsets)) == Buffer<Index>{1, 1, 0, 0, 0, 1}));
  BOOST_CHECK((gathered(sparse.columns) == Buffer<std::int32_t>{8, 1, 0}));
}

BOOST_AUTO_TEST_CASE(hdf5_and_fvecs) {
  const Scratch scratch;
  const Matrix<float> all = to_floats(blobs(5, 2, 2, 5));
  write_hdf5(MPI_COMM_WORLD, scratch.path("a.h5"), "pca", to_floats(to_doubles(share(all))));
  std::string vectors;
  for (Index i = 0; i < all.rows; ++i)
    vectors += "\2\0\0\0"s.append(reinterpret_cast<const char*>(&all(i, 0)), 8);
  scratch.write("a.fvecs", vectors);
  const auto read = [&](const std::string& path) { return read_points(MPI_COMM_WORLD, path); };
  for (const char* name : {"a.h5", "a.h5:/pca", "a.h5:pca", "a.fvecs"})
    BOOST_CHECK(gathered(std::get<Matrix<float>>(read(scratch.path(name)).points())).values ==
                all.values);
  check_refused([&] { read(scratch.path("a.h5:/x")); }, {"no dataset /x", "/pca"});
  check_refused([&] { read(scratch.write("b.h5", scratch.read("a.h5").substr(0, 900))); },
                {"b.h5", "truncated"});
  check_refused([&] { read(scratch.write("b.fvecs", vectors.substr(1))); }, {"cut short"});
  check_refused([&] { read(scratch.write("b.fvecs", vectors.replace(48, 1, "\3"))); },
                {"row 4", "3 values"});
}

BOOST_AUTO_TEST_CASE(a_job_too_large_is_refused_with_the_ranks_it_needs) {
  check_refused([] { read_table("1.5,2\n3,4\n", {.footprint = {.per_value = 1e15}}); },
                {"t.csv", "GB", "ranks with"});
}

BOOST_AUTO_TEST_CASE(standardizing_matches_the_textbook_on_any_ranks) {
  Matrix<double> all = blobs(500, 4, 3, 4);
  SparsePoints sparse;
  sparse.dim = 4;
  const Range mine = share(all.rows);
  for (Index i = 0; i < all.rows; ++i) {
    std::ranges::copy(
        std::array{all(i, 0) * 1e-9, all(i, 1) + 1e9, 0.1, i % 3 == 0 ? all(i, 3) : 0}, &all(i, 0));
    if (!mine.contains(i)) continue;
    for (std::int32_t j = 0; j < 4 && all(i, j) != 0; ++j) {
      sparse.columns.push_back(j);
      sparse.values.push_back(all(i, j));
    }
    sparse.offsets.push_back(std::ssize(sparse.values));
  }
  const Scaling scaling = standardization(MPI_COMM_WORLD, share(all));
  BOOST_CHECK(scaling.scales == standardization(MPI_COMM_SELF, all).scales);
  const Scaling unshifted = standardization(MPI_COMM_WORLD, sparse);
  BOOST_CHECK(unshifted.keeps_zeros());
  for (Index j = 0; j < 4; ++j) {
    long double mean = 0;
    long double variance = 0;
    for (Index i = 0; i < all.rows; ++i) mean += all(i, j);
    mean /= all.rows;
    for (Index i = 0; i < all.rows; ++i) variance += std::pow(all(i, j) - mean, 2) / all.rows;
    CHECK_CLOSE(scaling.offsets[j], static_cast<double>(mean), 1e-9);
    CHECK_CLOSE(scaling.scales[j], j == 2 ? 1 : static_cast<double>(std::sqrt(variance)), 1e-9);
    CHECK_CLOSE(unshifted.scales[j], scaling.scales[j], 1e-9);
  }
}

BOOST_AUTO_TEST_CASE(standardizing_does_not_magnify_rounding) {
  const auto spread_after = [](auto low, decltype(low) high) {
    Matrix<decltype(low)> all(40, 1);
    for (Index i = 0; i < all.rows; ++i) all(i, 0) = i % 2 == 0 ? low : high;
    Matrix<double> scaled = to_doubles(all);
    standardization(MPI_COMM_WORLD, share(all)).apply(scaled);
    return scaled(1, 0) - scaled(0, 0);
  };
  for (const double size : {0.3, -7e-20, 1234.5678, 3.3e25}) {
    const auto single = static_cast<float>(size);
    const float next = std::nextafter(single, INFINITY);
    BOOST_CHECK_LT(spread_after(size, std::nextafter(size, INFINITY)), 1e-12);
    BOOST_CHECK_LT(spread_after(single, next), 1e-6);
    if (size < 0x1p24) BOOST_CHECK_LT(spread_after(double{single}, double{next}), 1e-6);
  }
  BOOST_CHECK_LT(spread_after(0.99999994, 1.0000001), 1e-6);
  BOOST_CHECK_LT(spread_after(-0x1p-53, 0x3p-53), 1e-12);
  // These differ little, but in earnest.
  CHECK_CLOSE(spread_after(1.7e9, 1.7e9 + 1), 2, 1e-6);
  CHECK_CLOSE(spread_after(2460000.5, 2460002.5), 2, 1e-6);
  CHECK_CLOSE(spread_after(59.91273, 59.91276), 2, 1e-6);
  CHECK_CLOSE(spread_after(1e-30, 2e-30), 2, 1e-6);
  CHECK_CLOSE(spread_after(1e7F, 1e7F + 1), 2, 1e-6);
}

BOOST_AUTO_TEST_CASE(zero_rows_join_the_dropped_ones) {
  Input input = read_table("x,y\n0,0\n1.5,0\n,1\n0,0\n0,2\n", {.missing = Missing::drop});
  drop_zero_rows(input);
  BOOST_CHECK((values_of(input) == Buffer<double>{1.5, 0, 0, 2}));
  const Index first =
      Comm(MPI_COMM_WORLD).sum_before(input.rows().rows() + std::ssize(input.dropped));
  for (Index& row : input.dropped) row += first;
  BOOST_CHECK((gathered(input.dropped) == Buffer<Index>{0, 2, 3}));
}

BOOST_AUTO_TEST_CASE(a_listener_hears_lloyds_loss_fall_to_the_inertia) {
  const Matrix<double> all = blobs(2000, 3, 6, 2);
  for (const Metric metric : {Metric::euclidean, Metric::cosine}) {
    std::vector<double> losses;
    const ProgressListener listener(MPI_COMM_WORLD, [&](const Progress& progress) {
      if (progress.measure == "loss") losses.push_back(progress.value);
    });
    const auto fit = kmeans(MPI_COMM_WORLD, share(all),
                            {.n_clusters = 6, .metric = metric, .tol = 0, .refine = false});
    BOOST_CHECK_EQUAL(losses.size(), fit.iterations);
    BOOST_CHECK(std::is_sorted(losses.begin(), losses.end() - 1, std::greater()));
    CHECK_CLOSE(losses.at(losses.size() - 2), fit.inertia, 1e-8);
    CHECK_CLOSE(losses.at(losses.size() - 1), fit.inertia, 1e-8);
  }
}

BOOST_AUTO_TEST_CASE(the_scatter_is_bounded_and_keeps_small_clusters_apart) {
  Matrix<double> all = blobs(50'000, 100, 1, 0);
  Buffer<Label> labels(all.rows, 0);
  for (Index i = 0; i < 20; ++i) {
    labels[i] = 1;
    for (Index j = 0; j < 10; ++j) all(i, j) += 50;
  }
  const Range mine = share(all.rows);
  const Scatter scatter =
      sample_scatter(MPI_COMM_WORLD, share(all), std::span(labels).subspan(mine.begin, mine.size()),
                     std::vector<Index>{49'980, 20}, {});
  BOOST_CHECK_LT(scatter.dots.size(), 2500);
  BOOST_CHECK_EQUAL(std::ranges::count(scatter.dots, 1, &Scatter::Dot::label), 20);
  for (const auto& dot : scatter.dots) BOOST_CHECK_EQUAL(std::abs(dot.x) > 75, dot.label == 1);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace rowflock::test
