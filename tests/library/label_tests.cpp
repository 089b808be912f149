// Files of labels, and pairing them with the rows of another file.

#include <fmt/format.h>

#include "support.hpp"

namespace rowflock::test {

BOOST_AUTO_TEST_SUITE(label_tests)

namespace {

/// The file's labels for the rows r0, r1, … of which the last may be absent from it.
Buffer<Index> labels_for(Index n, std::string_view text, bool last_is_optional = false) {
  const Scratch scratch;
  const Range mine = share(n);
  std::vector<std::string> ids;
  for (Index i = mine.begin; i < mine.end; ++i) ids.push_back(fmt::format("r{}", i));
  const Buffer<Index> optional(last_is_optional && mine.contains(n - 1) ? 1 : 0, mine.size() - 1);
  const LabelledRows file = read_labelled_rows(MPI_COMM_WORLD, scratch.write("l.csv", text), n);
  return gathered(match_labels(MPI_COMM_WORLD, file, ids, mine.size(), optional).labels);
}

}  // namespace

BOOST_AUTO_TEST_CASE(rows_are_matched_by_id_in_any_order) {
  constexpr Index n = 101;
  std::string text = "id,label\nextra,9\n";
  Buffer<Index> expected;
  for (Index i = 0; i < n; ++i) {
    text += fmt::format("r{},{}\n", i * 37 % n, i * 37 % n % 5);
    expected.push_back(i % 5);
  }
  BOOST_CHECK(labels_for(n, text) == expected);
  BOOST_CHECK((labels_for(3, "r2,7\nr0,5\nr1,6\n") == Buffer<Index>{5, 6, 7}));
  BOOST_CHECK((labels_for(3, "label,id\n7,r2\n5,r0\n6,r1\n") == Buffer<Index>{5, 6, 7}));
  BOOST_CHECK((labels_for(3, "7\n5\n6\n") == Buffer<Index>{7, 5, 6}));
}

BOOST_AUTO_TEST_CASE(ids_are_found_whatever_they_hold) {
  const Scratch scratch;
  const std::initializer_list<std::pair<const char*, const char*>> cases{
      {"id,label\nA|1,0\nB|2,0\nC|3,1\nD|4,1\n", "A|1"},
      {"id,label\nA;1,0\nB;2,0\nC;3,1\nD;4,1\n", "A;1"},
      {"id label\na cat\nb cat\nc dog\nd dog\n", "a"},
      {"7.0e+00 0.0e+00\n8.0e+00 0.0e+00\n9.0e+00 1.0e+00\n1.0e+01 1.0e+00\n", "7"}};
  for (const auto& [text, first_id] : cases) {
    const LabelledRows file = read_labelled_rows(MPI_COMM_WORLD, scratch.write("l.txt", text));
    BOOST_CHECK_EQUAL(adjusted_rand(gathered(Buffer<Label>(file.labels.begin(), file.labels.end())),
                                    {0, 0, 1, 1}),
                      1);
    BOOST_CHECK_EQUAL(ids_of(file.ids).at(0), first_id);
  }
}

BOOST_AUTO_TEST_CASE(ids_that_are_missing_or_repeated_are_named) {
  const std::string lacks_last = "id,label\nr1,6\nr0,5\n";
  check_refused([&] { labels_for(3, lacks_last); }, {"no row", "'r2'", "`match = position`"});
  BOOST_CHECK((labels_for(3, lacks_last, true) == Buffer<Index>{5, 6, unlabelled}));
  check_refused([] { labels_for(2, "id,label\nr1,6\nr0,5\nr1,7\n"); }, {"several rows", "'r1'"});
}

BOOST_AUTO_TEST_CASE(rows_without_a_cluster_count_in_no_score) {
  const auto mine = [](const Buffer<Index>& all) {
    const Range rows = share(std::ssize(all));
    return Buffer<Index>(all.begin() + rows.begin, all.begin() + rows.end);
  };
  const Buffer<Index> labels = mine({0, unlabelled, 0, 1, 1, unlabelled});
  const Agreement agreement = compare_labels(MPI_COMM_WORLD, labels, mine({4, 4, 4, 9, 9, 9}));
  BOOST_CHECK_EQUAL(agreement.ari, 1);
  CHECK_CLOSE(agreement.nmi, 1, 1e-9);
  const Matrix<double> points = matrix(1, {0, 500, 2, 10, 14, -500});
  CHECK_CLOSE(score_points(MPI_COMM_WORLD, share(points), labels).inertia, 2 + 8, 1e-9);
  const Graph path =
      share_of_graph(undirected(6, {{0, 1, 9}, {0, 2, 1}, {2, 3, 0.5}, {3, 4, 1}, {4, 5, 9}}));
  BOOST_CHECK_EQUAL(score_graph(MPI_COMM_WORLD, path, labels).cut_weight, 0.5);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace rowflock::test
